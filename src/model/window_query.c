#include "model/window_query.h"

#include <inttypes.h>
#include <string.h>

#include "model/docker_model_runner.h"

typedef struct {
    /* Returns false if the question does not arise. */
    bool (*ask)(const CvInquiry *inquiry, CvQuestion *question);

    /* Optional. Returns the window that a successful response names, or 0. */
    int64_t (*read)(CvInquiry *inquiry, const json_t *answer);
} Step;

struct CvInquiry {
    const CvModel *model;
    const Step *steps; /* ends with a zeroed row */
    size_t asked;      /* steps that are behind it */
    char *root;        /* the base URL without its version */
    bool is_ollama;
    bool is_silent; /* the last question got no response, so no more are asked */
    bool lacks_model;
    bool drops_tools;
    int64_t context_tokens;
    char *refusal; /* why Model Runner did not take its settings, or NULL */
};

static bool ask_root(const CvInquiry *inquiry, CvQuestion *question, const char *path)
{
    question->url = g_strconcat(inquiry->root, path, NULL);
    return true;
}

static bool ask_if_ollama(const CvInquiry *inquiry, CvQuestion *question)
{
    return !inquiry->is_ollama && ask_root(inquiry, question, "/api/ps");
}

static int64_t read_if_ollama(CvInquiry *inquiry, const json_t *answer)
{
    inquiry->is_ollama = json_is_array(json_object_get(answer, "models"));
    return 0;
}

/* Ollama decides the window as it loads the model, which a request with no prompt does. A
 * Modelfile's num_ctx may be cut down then, and another client may have loaded it with its own. */
static bool ask_to_load(const CvInquiry *inquiry, CvQuestion *question)
{
    if (!inquiry->is_ollama)
        return false;

    g_autoptr(json_t) body = json_pack("{so}", "model", cv_json_text(inquiry->model->id));

    question->body = cv_json_dump(body);
    question->is_slow = true;
    return ask_root(inquiry, question, "/api/generate");
}

static bool ask_loaded_models(const CvInquiry *inquiry, CvQuestion *question)
{
    return inquiry->is_ollama && ask_root(inquiry, question, "/api/ps");
}

static int64_t read_loaded_models(CvInquiry *inquiry, const json_t *answer)
{
    const json_t *models = json_object_get(answer, "models");
    g_autofree char *tagged = g_strconcat(inquiry->model->id, ":latest", NULL);

    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *model = json_array_get(models, i);
        const char *name = cv_json_get_text(model, "name");

        if (name && (g_ascii_strcasecmp(name, inquiry->model->id) == 0 ||
                     g_ascii_strcasecmp(name, tagged) == 0))
            return cv_json_get_integer(model, "context_length", 0);
    }
    return 0;
}

static bool ask_llama_cpp(const CvInquiry *inquiry, CvQuestion *question)
{
    return !inquiry->is_ollama && ask_root(inquiry, question, "/props");
}

static int64_t read_llama_cpp(CvInquiry *inquiry, const json_t *answer)
{
    const json_t *capabilities = json_object_get(answer, "chat_template_caps");

    inquiry->drops_tools = json_is_false(json_object_get(capabilities, "supports_tools"));
    return cv_json_get_integer(json_object_get(answer, "default_generation_settings"), "n_ctx", 0);
}

static bool ask_vllm(const CvInquiry *inquiry, CvQuestion *question)
{
    if (inquiry->is_ollama)
        return false;
    question->url = g_strconcat(inquiry->model->endpoint.base_url, "/models", NULL);
    return true;
}

static int64_t read_vllm(CvInquiry *inquiry, const json_t *answer)
{
    const json_t *models = json_object_get(answer, "data");

    for (size_t i = 0; i < json_array_size(models); i++) {
        if (cv_json_text_is(json_array_get(models, i), "id", inquiry->model->id))
            return cv_json_get_integer(json_array_get(models, i), "max_model_len", 0);
    }
    return 0;
}

static bool ask_to_configure(const CvInquiry *inquiry, CvQuestion *question)
{
    question->body = cv_model_runner_settings(inquiry->model);
    return question->body && ask_root(inquiry, question, "/_configure");
}

static int64_t read_configured(CvInquiry *inquiry, const json_t *answer G_GNUC_UNUSED)
{
    return inquiry->model->context_tokens;
}

/* The settings of all engines are read at one address, though the base URL may name an engine. */
static bool ask_runner_settings(const CvInquiry *inquiry, CvQuestion *question)
{
    g_autofree char *engines = g_strdup(inquiry->root);
    g_autofree char *id = g_uri_escape_string(inquiry->model->id, NULL, FALSE);
    char *engine = strstr(engines, "/engines/");

    if (engine)
        engine[strlen("/engines")] = '\0';
    question->url = g_strconcat(engines, "/_configure?model=", id, NULL);
    return true;
}

static int64_t read_runner_settings(CvInquiry *inquiry G_GNUC_UNUSED, const json_t *answer)
{
    for (size_t i = 0; i < json_array_size(answer); i++) {
        const json_t *entry = json_array_get(answer, i);

        if (cv_json_text_is(entry, "Mode", "completion"))
            return cv_json_get_integer(json_object_get(entry, "Config"), "context-size", 0);
    }
    return 0;
}

static bool ask_package(const CvInquiry *inquiry, CvQuestion *question)
{
    g_autofree char *id = g_uri_escape_string(inquiry->model->id, "/:", FALSE);

    question->url = g_strconcat(inquiry->model->endpoint.base_url, "/models/", id, NULL);
    return true;
}

static int64_t read_package(CvInquiry *inquiry G_GNUC_UNUSED, const json_t *answer)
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

/* It speaks OpenAI's two APIs and Anthropic's. A model whose window is in covey's own table is a
 * vendor's, behind a proxy. */
bool cv_inquiry_may_be_llama_cpp(const CvModel *model)
{
    const char *vendor = model->provider->name;

    return (strcmp(vendor, "openai") == 0 || strcmp(vendor, "anthropic") == 0) &&
           (model->context_tokens == 0 || cv_model_option(&model->config, "context_size")) &&
           cv_model_endpoint_is_local(&model->endpoint);
}

bool cv_inquiry_is_needed(const CvModel *model)
{
    CvDialect dialect = model->settings.dialect;

    if (dialect == CV_DIALECT_OLLAMA || dialect == CV_DIALECT_MODEL_RUNNER)
        return true;
    return model->context_tokens == 0 && strcmp(model->provider->name, "openai") == 0 &&
           model->settings.is_compatible_server && cv_model_endpoint_is_local(&model->endpoint);
}

CvInquiry *cv_inquiry_new(const CvModel *model, bool is_only_about_tools)
{
    CvInquiry *inquiry = g_new(CvInquiry, 1);
    CvDialect dialect = model->settings.dialect;

    *inquiry =
        (CvInquiry){.model = model,
                    .steps = dialect == CV_DIALECT_MODEL_RUNNER ? model_runner_steps : other_steps,
                    .root = g_strdup(model->endpoint.base_url),
                    .is_ollama = dialect == CV_DIALECT_OLLAMA};
    if (is_only_about_tools)
        inquiry->steps = tool_steps;
    if (g_str_has_suffix(inquiry->root, "/v1"))
        *strrchr(inquiry->root, '/') = '\0';
    return inquiry;
}

bool cv_inquiry_next(CvInquiry *inquiry, CvQuestion *question)
{
    while (inquiry->context_tokens == 0 && !inquiry->is_silent &&
           inquiry->steps[inquiry->asked].ask) {
        *question = (CvQuestion){0};
        if (inquiry->steps[inquiry->asked++].ask(inquiry, question))
            return true;
    }
    return false;
}

void cv_inquiry_answer(CvInquiry *inquiry, int status, const char *body, size_t length)
{
    const Step *step = &inquiry->steps[inquiry->asked - 1];
    g_autoptr(json_t) answer = cv_json_parse(body, length, NULL);
    bool is_success = status >= 200 && status < 300;
    int64_t tokens = is_success && step->read ? step->read(inquiry, answer) : 0;

    inquiry->is_silent = status == 0;
    inquiry->context_tokens = CLAMP(tokens, 0, G_MAXINT);
    if (status == 404 && step->ask == ask_to_load)
        inquiry->lacks_model = json_object_get(answer, "error") != NULL;
    if (!is_success && step->ask == ask_to_configure)
        inquiry->refusal = status == 0 ? g_strdup("no answer") : g_strdup_printf("HTTP %d", status);
}

bool cv_inquiry_lacks_model(const CvInquiry *inquiry)
{
    return inquiry->lacks_model;
}

static char *describe_doubt(const CvInquiry *inquiry, int64_t known_tokens)
{
    const CvModel *model = inquiry->model;

    if (inquiry->refusal)
        return g_strdup_printf("%s: Model Runner did not take the 'provider_opts' (%s)",
                               model->label, inquiry->refusal);
    if (known_tokens == 0 && inquiry->steps != tool_steps)
        return g_strdup_printf(
            "%s: the server did not tell its context window%s; set "
            "'provider_opts.context_size' to have long histories compacted",
            model->label, inquiry->is_ollama ? ", and Ollama cuts a longer prompt silently" : "");
    if (known_tokens < model->context_tokens)
        return g_strdup_printf("%s: the server gives this model a window of only %" PRId64
                               " tokens, and not the 'context_size' of %" PRId64 "%s",
                               model->label, known_tokens, model->context_tokens,
                               inquiry->is_ollama ? "; raise OLLAMA_CONTEXT_LENGTH where it runs"
                                                  : "");
    return NULL;
}

CvFindings cv_inquiry_conclude(const CvInquiry *inquiry)
{
    int64_t configured = inquiry->model->context_tokens;
    int64_t real = inquiry->context_tokens > 0 ? inquiry->context_tokens : configured;
    int64_t usable = configured > 0 ? MIN(configured, real) : real;

    return (CvFindings){.context_tokens = usable,
                        .cut_at_tokens = inquiry->is_ollama ? real : 0,
                        .drops_tools = inquiry->drops_tools,
                        .warning = describe_doubt(inquiry, usable)};
}

void cv_inquiry_free(CvInquiry *inquiry)
{
    if (!inquiry)
        return;
    g_free(inquiry->root);
    g_free(inquiry->refusal);
    g_free(inquiry);
}
