#include "model/model.h"

#include <string.h>

#include "base/text.h"
#include "config/expand.h"

static bool is_web_url(const char *url)
{
    return g_regex_match_simple("^https?://[^\\s/]\\S*\\z", url, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static void report_bad_url(const char *name, CvPosition position, CvDiagnostics *diagnostics)
{
    cv_report_error(diagnostics, position,
                    "%s must be an http or https URL, such as http://localhost:8080/v1", name);
}

/* Some keys would be valid names, but no name has small letters, digits and so long a run. */
static bool is_variable_name(const char *text)
{
    bool is_long_and_mixed = g_regex_match_simple("[A-Za-z0-9]{16}", text, 0, 0) &&
                             strpbrk(text, G_CSET_a_2_z) && strpbrk(text, G_CSET_DIGITS);

    return g_regex_match_simple("^[A-Za-z_]\\w*\\z", text, 0, 0) && !is_long_and_mixed;
}

/* No message repeats the value: a common mistake is to paste the key itself here. */
static void check_settings(const CvModelConfig *config, CvDiagnostics *diagnostics)
{
    const CvNode *url = cv_model_setting(config, "base_url");
    const CvNode *variable = cv_model_setting(config, "token_key");

    if (cv_node_text(url) && !strchr(url->text, '$') && !is_web_url(url->text))
        report_bad_url("'base_url'", url->position, diagnostics);
    if (cv_node_text(variable) && !is_variable_name(variable->text))
        cv_report_error(diagnostics, variable->position,
                        "'token_key' must be the name of an environment variable, such as "
                        "MY_API_KEY, and not the key itself");
}

CvModel *cv_model_new(const CvModelConfig *config, const CvAgentConfig *agent,
                      CvDiagnostics *diagnostics)
{
    const CvProvider *provider =
        config->provider ? cv_provider_resolve(config, true, diagnostics) : NULL;

    if (!provider)
        return NULL;

    CvModel *model = g_new(CvModel, 1);

    *model = (CvModel){.provider = provider,
                       .settings.config = config,
                       .headers = g_ptr_array_new_null_terminated(0, g_free, TRUE)};
    check_settings(config, diagnostics);
    if (!provider->codec)
        model->script = cv_script_load(config, agent, diagnostics);
    return model;
}

static char *choose_base_url(const CvModel *model, CvDiagnostics *diagnostics)
{
    const CvNode *written = cv_model_setting(model->settings.config, "base_url");
    const char *variable = model->provider->url_variable;

    if (!written && (!variable || cv_text_is_blank(g_getenv(variable))))
        return g_strdup(model->provider->base_url);

    CvPosition position = written ? written->position : (CvPosition){.source = "covey"};
    size_t errors_before = cv_diagnostics_error_count(diagnostics);
    char *url =
        written ? cv_expand(written->text, position, diagnostics) : g_strdup(g_getenv(variable));

    if (!is_web_url(g_strstrip(url)) && cv_diagnostics_error_count(diagnostics) == errors_before)
        report_bad_url(written ? "'base_url'" : variable, position, diagnostics);
    return url;
}

/* Whether the model is on someone's own server, and only borrows OpenAI's API. */
static bool is_foreign(const CvModel *model)
{
    const CvModelConfig *config = model->settings.config;

    return !cv_node_get(config->endpoint, "provider") && cv_model_setting(config, "base_url") &&
           strcmp(config->provider, model->provider->name) != 0;
}

/* A server named in the file may need no key, and a foreign one is never sent the vendor's. */
static void add_key(CvModel *model, CvDiagnostics *diagnostics)
{
    const CvModelConfig *config = model->settings.config;
    const CvNode *named = cv_model_setting(config, "token_key");
    const char *usual = is_foreign(model) ? NULL : model->provider->key_variable;

    model->key_variable = named ? named->text : usual;
    if (!model->key_variable)
        return;

    const char *value = g_getenv(model->key_variable);
    g_autofree char *key = g_strstrip(g_strdup(value ? value : ""));
    CvPosition position = named ? named->position : config->position;

    model->has_key = *key != '\0';
    if (g_regex_match_simple("[^ -~]", key, G_REGEX_RAW, 0))
        cv_report_error(diagnostics, position,
                        "%s holds a line break or another character that no key has",
                        model->key_variable);
    else if (model->has_key)
        g_ptr_array_add(model->headers, g_strconcat(model->provider->codec->key_header, key, NULL));
    else if (named || !cv_model_setting(config, "base_url"))
        cv_report_error(diagnostics, position,
                        "%s needs a key: set %s, or put it in a file for --env-from-file",
                        model->label, model->key_variable);
}

/* A query, such as a gateway's api-version, stays at the end. */
static char *make_url(const CvCodec *codec, const char *base_url)
{
    const char *query = strchrnul(base_url, '?');
    g_autofree char *path = g_strndup(base_url, (size_t)(query - base_url));

    while (g_str_has_suffix(path, "/"))
        path[strlen(path) - 1] = '\0';

    g_autofree char *url = codec->make_url(path);

    return g_strconcat(url, query, NULL);
}

static void prepare_endpoint(CvModel *model, CvDiagnostics *diagnostics)
{
    const CvCodec *codec = model->provider->codec;
    g_autofree char *base_url = choose_base_url(model, diagnostics);

    model->url = make_url(codec, base_url);
    model->settings.is_compatible_server =
        !model->provider->key_variable || (cv_model_setting(model->settings.config, "base_url") &&
                                           !g_str_has_prefix(base_url, model->provider->base_url));
    g_ptr_array_add(model->headers, g_strdup("Content-Type: application/json"));
    g_ptr_array_add(model->headers, g_strdup("Accept: text/event-stream"));
    if (codec->fixed_header)
        g_ptr_array_add(model->headers, g_strdup(codec->fixed_header));
    add_key(model, diagnostics);
}

static CvRates read_rates(const CvNode *cost)
{
    double input = cv_node_number(cv_node_get(cost, "input"), 0);

    return (CvRates){.input = input,
                     .output = cv_node_number(cv_node_get(cost, "output"), 0),
                     .cache_read = cv_node_number(cv_node_get(cost, "cache_read"), input),
                     .cache_write = cv_node_number(cv_node_get(cost, "cache_write"), input)};
}

static void prepare_facts(CvModel *model)
{
    const CvModelConfig *config = model->settings.config;
    const CvNode *cost = cv_node_get(config->entry, "cost");
    const CvModelFacts *facts =
        is_foreign(model) ? NULL : cv_model_facts_find(model->provider->name, model->id);

    if (facts) {
        model->price = facts->price;
        model->context_tokens = facts->context_tokens;
        model->settings.known_output_cap = facts->max_output_tokens;
    }
    if (cost)
        model->price = (CvPrice){.usual = read_rates(cost)};
    model->is_priced = facts || cost || model->script;
    model->context_tokens = (int64_t)cv_node_number(cv_model_option(config, "context_size"),
                                                    (double)model->context_tokens);
    model->compaction_threshold =
        cv_node_number(cv_model_setting(config, "compaction_threshold"), 0);
    model->settings.max_output_tokens =
        (int64_t)cv_node_number(cv_model_setting(config, "max_tokens"), 0);
}

void cv_model_prepare(CvModel *model, CvDiagnostics *diagnostics)
{
    const CvModelConfig *config = model->settings.config;

    model->id = cv_expand(config->id, config->position, diagnostics);
    model->settings.id = model->id;
    model->label = g_strconcat(config->provider, "/", model->id, NULL);
    prepare_facts(model);
    if (model->provider->codec)
        prepare_endpoint(model, diagnostics);
}

void cv_model_set_cost(const CvModel *model, CvUsage *usage)
{
    usage->unpriced = !model->is_priced;
    usage->cost = model->is_priced ? cv_price_of(&model->price, usage) : 0;
}

void cv_model_free(CvModel *model)
{
    if (!model)
        return;
    cv_script_free(model->script);
    g_ptr_array_unref(model->headers);
    g_free(model->label);
    g_free(model->id);
    g_free(model->url);
    g_free(model);
}
