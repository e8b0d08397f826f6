#include "model/window_query.h"

#include <inttypes.h>
#include <string.h>

#include "model/docker_model_runner.h"

typedef struct {
    /* Returns false if this step does not apply to the server. */
    bool (*ask)(const CvWindowQuery *query, CvProbeRequest *request);

    /* Optional. Returns the window that a successful response names, or 0. */
    int64_t (*read)(CvWindowQuery *query, const json_t *answer);
} Step;

struct CvWindowQuery {
    const CvModel *model;
    const Step *steps; /* ends with a zeroed row */
    size_t asked;      /* how many steps are done */
    char *root;        /* the base URL without its version */
    bool is_ollama;
    bool is_silent; /* the last request got no response, so no more are sent */
    bool lacks_model;
    bool drops_tools;
    int64_t context_tokens;
    char *refusal; /* why Model Runner did not take its settings, or NULL */
};

static bool ask_root(const CvWindowQuery *query, CvProbeRequest *request, const char *path)
{
    request->url = g_strconcat(query->root, path, NULL);
    return true;
}

static bool ask_if_ollama(const CvWindowQuery *query, CvProbeRequest *request)
{
    return !query->is_ollama && ask_root(query, request, "/api/ps");
}

static int64_t read_if_ollama(CvWindowQuery *query, const json_t *answer)
{
    query->is_ollama = json_is_array(json_object_get(answer, "models"));
    return 0;
}

/* Ollama sets the window when it loads the model, and a request with no prompt loads it. A
 * Modelfile's num_ctx may be cut down then, and another client may have loaded it with its own. */
static bool ask_to_load(const CvWindowQuery *query, CvProbeRequest *request)
{
    if (!query->is_ollama)
        return false;

    g_autoptr(json_t) body = json_pack("{so}", "model", cv_json_text(query->model->id));

    request->body = cv_json_dump(body);
    request->is_slow = true;
    return ask_root(query, request, "/api/generate");
}

static bool ask_loaded_models(const CvWindowQuery *query, CvProbeRequest *request)
{
    return query->is_ollama && ask_root(query, request, "/api/ps");
}

static int64_t read_loaded_models(CvWindowQuery *query, const json_t *answer)
{
    const json_t *models = json_object_get(answer, "models");
    g_autofree char *tagged = g_strconcat(query->model->id, ":latest", NULL);

    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *model = json_array_get(models, i);
        const char *name = cv_json_get_text(model, "name");

        if (name && (g_ascii_strcasecmp(name, query->model->id) == 0 ||
                     g_ascii_strcasecmp(name, tagged) == 0))
            return cv_json_get_integer(model, "context_length", 0);
    }
    return 0;
}

static bool ask_llama_cpp(const CvWindowQuery *query, CvProbeRequest *request)
{
    return !query->is_ollama && ask_root(query, request, "/props");
}

static int64_t read_llama_cpp(CvWindowQuery *query, const json_t *answer)
{
    const json_t *capabilities = json_object_get(answer, "chat_template_caps");

    query->drops_tools = json_is_false(json_object_get(capabilities, "supports_tools"));
    return cv_json_get_integer(json_object_get(answer, "default_generation_settings"), "n_ctx", 0);
}

static bool ask_vllm(const CvWindowQuery *query, CvProbeRequest *request)
{
    if (query->is_ollama)
        return false;
    request->url = g_strconcat(query->model->endpoint.base_url, "/models", NULL);
    return true;
}

static int64_t read_vllm(CvWindowQuery *query, const json_t *answer)
{
    const json_t *models = json_object_get(answer, "data");

    for (size_t i = 0; i < json_array_size(models); i++) {
        if (cv_json_text_is(json_array_get(models, i), "id", query->model->id))
            return cv_json_get_integer(json_array_get(models, i), "max_model_len", 0);
    }
    return 0;
}

static bool ask_to_configure(const CvWindowQuery *query, CvProbeRequest *request)
{
    request->body = cv_docker_model_runner_settings(query->model);
    return request->body && ask_root(query, request, "/_configure");
}

static int64_t read_configured(CvWindowQuery *query, const json_t *answer G_GNUC_UNUSED)
{
    return query->model->context_tokens;
}

/* The settings of all engines are read at one address, though the base URL may name an engine. */
static bool ask_runner_settings(const CvWindowQuery *query, CvProbeRequest *request)
{
    g_autofree char *engines = g_strdup(query->root);
    g_autofree char *id = g_uri_escape_string(query->model->id, NULL, FALSE);
    char *engine = strstr(engines, "/engines/");

    if (engine)
        engine[strlen("/engines")] = '\0';
    request->url = g_strconcat(engines, "/_configure?model=", id, NULL);
    return true;
}

static int64_t read_runner_settings(CvWindowQuery *query G_GNUC_UNUSED, const json_t *answer)
{
    for (size_t i = 0; i < json_array_size(answer); i++) {
        const json_t *entry = json_array_get(answer, i);

        if (cv_json_text_is(entry, "Mode", "completion"))
            return cv_json_get_integer(json_object_get(entry, "Config"), "context-size", 0);
    }
    return 0;
}

static bool ask_package(const CvWindowQuery *query, CvProbeRequest *request)
{
    g_autofree char *id = g_uri_escape_string(query->model->id, "/:", FALSE);

    request->url = g_strconcat(query->model->endpoint.base_url, "/models/", id, NULL);
    return true;
}

static int64_t read_package(CvWindowQuery *query G_GNUC_UNUSED, const json_t *answer)
{
    return cv_json_get_integer(json_object_get(answer, "dmr"), "context_window", 0);
}

static const Step model_runner_steps[] = {
    {ask_to_configure, read_configured},
    {ask_runner_settings, read_runner_settings},
    {ask_package, read_package},
    {0},
};

/* Any of these servers may stand behind an entry of `providers`. */
static const Step other_steps[] = {
    {ask_if_ollama, read_if_ollama}, {ask_to_load, NULL},   {ask_loaded_models, read_loaded_models},
    {ask_llama_cpp, read_llama_cpp}, {ask_vllm, read_vllm}, {0},
};

static const Step tool_steps[] = {{ask_llama_cpp, read_llama_cpp}, {0}};

/* llama.cpp speaks OpenAI's two APIs and Anthropic's. A model whose window is in covey's own table
 * is a vendor's model behind a proxy. */
bool cv_window_query_may_be_llama_cpp(const CvModel *model)
{
    const char *vendor = model->provider->name;

    return (strcmp(vendor, "openai") == 0 || strcmp(vendor, "anthropic") == 0) &&
           (model->context_tokens == 0 || cv_model_option(&model->config, "context_size")) &&
           cv_model_endpoint_is_local(&model->endpoint);
}

bool cv_window_query_is_needed(const CvModel *model)
{
    CvDialect dialect = model->settings.dialect;

    if (dialect == CV_DIALECT_OLLAMA || dialect == CV_DIALECT_MODEL_RUNNER)
        return true;
    return model->context_tokens == 0 && strcmp(model->provider->name, "openai") == 0 &&
           model->settings.is_compatible_server && cv_model_endpoint_is_local(&model->endpoint);
}

CvWindowQuery *cv_window_query_new(const CvModel *model, bool is_only_about_tools)
{
    CvWindowQuery *query = g_new(CvWindowQuery, 1);
    CvDialect dialect = model->settings.dialect;

    *query = (CvWindowQuery){.model = model,
                             .steps = dialect == CV_DIALECT_MODEL_RUNNER ? model_runner_steps
                                                                         : other_steps,
                             .root = g_strdup(model->endpoint.base_url),
                             .is_ollama = dialect == CV_DIALECT_OLLAMA};
    if (is_only_about_tools)
        query->steps = tool_steps;
    if (g_str_has_suffix(query->root, "/v1"))
        *strrchr(query->root, '/') = '\0';
    return query;
}

bool cv_window_query_next(CvWindowQuery *query, CvProbeRequest *request)
{
    while (query->context_tokens == 0 && !query->is_silent && query->steps[query->asked].ask) {
        *request = (CvProbeRequest){0};
        if (query->steps[query->asked++].ask(query, request))
            return true;
    }
    return false;
}

void cv_window_query_answer(CvWindowQuery *query, int status, const char *body, size_t length)
{
    const Step *step = &query->steps[query->asked - 1];
    g_autoptr(json_t) answer = cv_json_parse(body, length, NULL);
    bool is_success = status >= 200 && status < 300;
    int64_t tokens = is_success && step->read ? step->read(query, answer) : 0;

    query->is_silent = status == 0;
    query->context_tokens = CLAMP(tokens, 0, G_MAXINT);
    if (status == 404 && step->ask == ask_to_load)
        query->lacks_model = json_object_get(answer, "error") != NULL;
    if (!is_success && step->ask == ask_to_configure)
        query->refusal = status == 0 ? g_strdup("no answer") : g_strdup_printf("HTTP %d", status);
}

bool cv_window_query_lacks_model(const CvWindowQuery *query)
{
    return query->lacks_model;
}

static char *describe_doubt(const CvWindowQuery *query, int64_t known_tokens)
{
    const CvModel *model = query->model;

    if (query->refusal)
        return g_strdup_printf("%s: Model Runner did not take the 'provider_opts' (%s)",
                               model->label, query->refusal);
    if (known_tokens == 0 && query->steps != tool_steps)
        return g_strdup_printf(
            "%s: the server did not tell its context window%s; set "
            "'provider_opts.context_size' to have long histories compacted",
            model->label, query->is_ollama ? ", and Ollama cuts a longer prompt silently" : "");
    if (known_tokens < model->context_tokens)
        return g_strdup_printf("%s: the server gives this model a window of only %" PRId64
                               " tokens, and not the 'context_size' of %" PRId64 "%s",
                               model->label, known_tokens, model->context_tokens,
                               query->is_ollama ? "; raise OLLAMA_CONTEXT_LENGTH where it runs"
                                                : "");
    return NULL;
}

CvFindings cv_window_query_conclude(const CvWindowQuery *query)
{
    int64_t configured = query->model->context_tokens;
    int64_t real = query->context_tokens > 0 ? query->context_tokens : configured;
    int64_t usable = configured > 0 ? MIN(configured, real) : real;

    return (CvFindings){.context_tokens = usable,
                        .cut_at_tokens = query->is_ollama ? real : 0,
                        .drops_tools = query->drops_tools,
                        .warning = describe_doubt(query, usable)};
}

void cv_window_query_free(CvWindowQuery *query)
{
    if (!query)
        return;
    g_free(query->root);
    g_free(query->refusal);
    g_free(query);
}
