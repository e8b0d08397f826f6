#include "model/endpoint.h"

#include <string.h>

#include "base/text.h"
#include "config/expand.h"
#include "config/variables.h"

static bool is_web_url(const char *url)
{
    return cv_text_matches_any_case("^https?://[^\\s/]\\S*\\z", url);
}

static void report_bad_url(const char *name, CvPosition position, CvDiagnostics *diagnostics)
{
    cv_report_error(diagnostics, position,
                    "%s must be an http or https URL, such as http://localhost:8080/v1", name);
}

/* Some API keys are valid variable names. A long alphanumeric run, with small letters and digits,
 * marks the text as a key. */
static bool is_variable_name(const char *text)
{
    bool is_long_and_mixed = g_regex_match_simple("[A-Za-z0-9]{16}", text, 0, 0) &&
                             strpbrk(text, G_CSET_a_2_z) && strpbrk(text, G_CSET_DIGITS);

    return g_regex_match_simple("^[A-Za-z_]\\w*\\z", text, 0, 0) && !is_long_and_mixed;
}

/* No message repeats the value: a common mistake is to paste the key itself here. */
static void check_key_variable(const CvNode *variable, CvDiagnostics *diagnostics)
{
    if (cv_node_text(variable) && !is_variable_name(variable->text))
        cv_report_error(diagnostics, variable->position,
                        "'token_key' must be the name of an environment variable, such as "
                        "MY_API_KEY, and not the key itself");
}

bool cv_model_endpoint_check(const CvProvider *provider, const CvModelConfig *config,
                             CvDiagnostics *diagnostics)
{
    const CvNode *url = cv_model_setting(config, "base_url");

    check_key_variable(cv_model_setting(config, "token_key"), diagnostics);
    if (!url && !provider->base_url) {
        cv_report_error(diagnostics, config->position, "provider '%s' needs a 'base_url'",
                        provider->name);
        return false;
    }
    /* A URL that holds a variable is checked later, once the environment is read. */
    if (url && cv_node_text(url) && !strchr(url->text, '$') && !is_web_url(url->text))
        report_bad_url("'base_url'", url->position, diagnostics);
    return true;
}

bool cv_model_endpoint_is_foreign(const CvProvider *provider, const CvModelConfig *config)
{
    return !cv_node_get(config->endpoint, "provider") && cv_model_setting(config, "base_url") &&
           strcmp(config->provider, provider->name) != 0 &&
           g_strcmp0(config->provider, provider->other_name) != 0;
}

static bool is_set(const char *variable)
{
    return variable && !cv_text_is_blank(g_getenv(variable));
}

/* A third-party server is never sent the vendor's key. */
static const char *choose_key_variable(const CvProvider *provider, const CvModelConfig *config)
{
    const char *named = cv_node_text(cv_model_setting(config, "token_key"));

    if (named || cv_model_endpoint_is_foreign(provider, config))
        return named;
    if (!is_set(provider->key_variable) && is_set(provider->other_key_variable))
        return provider->other_key_variable;
    return provider->key_variable;
}

/* A server that the file puts in place of the provider's own may need no key. */
const char *cv_model_endpoint_missing_key(const CvProvider *provider, const CvModelConfig *config)
{
    const char *variable = choose_key_variable(provider, config);
    bool is_optional = provider->base_url && cv_model_setting(config, "base_url") &&
                       !cv_model_setting(config, "token_key");

    return is_optional || is_set(variable) ? NULL : variable;
}

static void add_key(CvModelEndpoint *endpoint, const CvCodec *codec, CvPosition position,
                    CvDiagnostics *diagnostics)
{
    g_autofree char *key = g_strstrip(g_strdup(g_getenv(endpoint->key_variable)));

    if (g_regex_match_simple("[^ -~]", key, G_REGEX_RAW, 0))
        cv_report_error(diagnostics, position,
                        "%s holds a line break or another character that no key has",
                        endpoint->key_variable);
    else
        g_ptr_array_add(endpoint->headers, g_strconcat(codec->key_header, key, NULL));
}

static char *read_url_variable(const CvProvider *provider, CvDiagnostics *diagnostics)
{
    g_autofree char *url = g_strstrip(g_strdup(g_getenv(provider->url_variable)));

    if (!is_web_url(url))
        report_bad_url(provider->url_variable, (CvPosition){.source = "covey"}, diagnostics);
    /* Model Runner's variable names only the host. */
    if (provider->dialect == CV_DIALECT_MODEL_RUNNER && !strstr(url, "/engines"))
        return g_build_path("/", url, "engines/v1", NULL);
    return g_steal_pointer(&url);
}

/* The caller's diagnostics cannot tell this: they drop repeats, and agents share models. */
static bool has_unset_variable(const CvNode *written)
{
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();

    g_free(cv_expand(written->text, written->position, diagnostics));
    return cv_diagnostics_error_count(diagnostics) > 0;
}

static char *expand_written_url(const CvNode *written, CvDiagnostics *diagnostics)
{
    char *url = g_strstrip(cv_expand(written->text, written->position, diagnostics));

    if (!is_web_url(url) && !has_unset_variable(written))
        report_bad_url("'base_url'", written->position, diagnostics);
    return url;
}

static char *choose_base_url(const CvProvider *provider, const CvModelConfig *config,
                             CvDiagnostics *diagnostics)
{
    const CvNode *written = cv_model_setting(config, "base_url");

    if (written)
        return expand_written_url(written, diagnostics);
    if (is_set(provider->url_variable))
        return read_url_variable(provider, diagnostics);
    return cv_expand(provider->base_url, config->position, diagnostics);
}

static void append_to_query(GString *url, const char *name, const char *value)
{
    g_string_append_printf(url, "%c%s%s", strchr(url->str, '?') ? '&' : '?', name, value);
}

/* Azure has no Responses API under a deployment's own path. It takes the deployment's name as the
 * model, at a path that has no versions: openai/openai-node#1607. */
static bool leave_deployment_path(CvModelEndpoint *endpoint, const CvCodec *codec)
{
    static const char deployments[] = "/openai/deployments/";
    const char *path = strstr(endpoint->base_url, deployments);

    if (!path || codec != &cv_codec_openai_responses)
        return false;

    g_autofree char *resource = g_strndup(endpoint->base_url, (size_t)(path - endpoint->base_url));

    endpoint->deployment = path + strlen(deployments);
    endpoint->url = g_strconcat(resource, "/openai/v1/responses", NULL);
    return true;
}

/* A query, such as a gateway's api-version, stays at the end. */
void cv_model_endpoint_set_api(CvModelEndpoint *endpoint, const CvCodec *codec,
                               const CvModelConfig *config, const char *id)
{
    const char *version = cv_node_text(cv_model_option(config, "api_version"));

    g_free(endpoint->url);
    endpoint->deployment = NULL;
    if (leave_deployment_path(endpoint, codec))
        return;

    g_autofree char *path = codec->make_url(endpoint->base_url, id);
    g_autofree char *escaped = version ? g_uri_escape_string(version, NULL, FALSE) : NULL;
    GString *url = g_string_new(path);

    if (*endpoint->query)
        append_to_query(url, "", endpoint->query + 1);
    if (escaped && !strstr(endpoint->query, "api-version="))
        append_to_query(url, "api-version=", escaped);
    endpoint->url = g_string_free(url, FALSE);
}

static void set_base_url(CvModelEndpoint *endpoint, const char *written)
{
    const char *query = strchrnul(written, '?');

    endpoint->query = g_strdup(query);
    endpoint->base_url = g_strndup(written, (size_t)(query - written));
    while (g_str_has_suffix(endpoint->base_url, "/"))
        endpoint->base_url[strlen(endpoint->base_url) - 1] = '\0';
}

static char *name_account(const CvModelEndpoint *endpoint)
{
    g_autofree char *both = g_strconcat(
        endpoint->base_url, " ", endpoint->has_key ? g_getenv(endpoint->key_variable) : "", NULL);

    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
}

void cv_model_endpoint_init(CvModelEndpoint *endpoint, const CvProvider *provider,
                            const CvCodec *codec, const CvModelConfig *config, const char *id,
                            CvDiagnostics *diagnostics)
{
    g_autofree char *base_url = choose_base_url(provider, config, diagnostics);

    set_base_url(endpoint, base_url);
    cv_model_endpoint_set_api(endpoint, codec, config, id);
    endpoint->headers = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    g_ptr_array_add(endpoint->headers, g_strdup("Content-Type: application/json"));
    g_ptr_array_add(endpoint->headers, g_strdup("Accept: text/event-stream"));
    if (provider->header)
        g_ptr_array_add(endpoint->headers, g_strdup(provider->header));
    endpoint->key_variable = choose_key_variable(provider, config);
    endpoint->has_key = is_set(endpoint->key_variable);
    endpoint->account = name_account(endpoint);
    if (endpoint->has_key)
        add_key(endpoint, codec, config->position, diagnostics);
}

/* Anthropic's beta header is a list, so the file's value is added to it and does not replace it. */
static char *merge_header(const char *earlier, const char *line)
{
    if (g_str_has_prefix(earlier, "anthropic-beta:"))
        return g_strconcat(earlier, ",", strchr(line, ' ') + 1, NULL);
    return g_strdup(line);
}

static void set_header(GPtrArray *headers, const char *line)
{
    for (guint i = 0; i < headers->len; i++) {
        if (g_ascii_strncasecmp(headers->pdata[i], line, strcspn(line, ":") + 1) == 0) {
            g_autofree char *earlier = headers->pdata[i];

            headers->pdata[i] = merge_header(earlier, line);
            return;
        }
    }
    g_ptr_array_add(headers, g_strdup(line));
}

void cv_model_endpoint_add_own_headers(CvModelEndpoint *endpoint, const CvModelConfig *config,
                                       CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    cv_variables_add_headers(lines, cv_model_option(config, "http_headers"), diagnostics);
    for (guint i = 0; i < lines->len; i++)
        set_header(endpoint->headers, lines->pdata[i]);
}

bool cv_model_endpoint_is_local(const CvModelEndpoint *endpoint)
{
    static const char pattern[] = "^([^.:]+|.*\\.local|.*\\.docker\\.internal|::1|0\\.0\\.0\\.0"
                                  "|(127|10|192\\.168|172\\.(1[6-9]|2\\d|3[01]))(\\.\\d+)+)\\z";
    g_autoptr(GUri) uri = g_uri_parse(endpoint->base_url, G_URI_FLAGS_PARSE_RELAXED, NULL);
    /* "localhost:8080" parses as a scheme and a path, and so has no host. */
    const char *host = uri ? g_uri_get_host(uri) : NULL;

    return host && cv_text_matches_any_case(pattern, host);
}

void cv_model_endpoint_clear(CvModelEndpoint *endpoint)
{
    g_free(endpoint->base_url);
    g_free(endpoint->query);
    g_free(endpoint->url);
    g_free(endpoint->account);
    g_clear_pointer(&endpoint->headers, g_ptr_array_unref);
}
