/* One HTTP endpoint from the team file, offered as a tool. */
#include <string.h>

#include "base/text.h"
#include "config/variables.h"
#include "tools/builtin.h"
#include "tools/declared.h"
#include "tools/options.h"
#include "tools/web/endpoint.h"
#include "tools/web/request.h"

typedef struct {
    CvTool tool;
    GPtrArray *tools; /* holds only that tool */
    const CvNode *options;
    const char *method;
    CvEndpoint *endpoint;
    GPtrArray *headers;
} Api;

typedef struct {
    CvInvocation *invocation;
    char *body;
} Call;

static char *word_response(const CvWebResponse *response)
{
    GString *result = g_string_new(NULL);

    if (response->status >= 400)
        g_string_printf(result, "API request failed with status %d: ", response->status);
    if (!response->text)
        g_string_append_printf(result, "<content that is not text: %s>", response->content_type);
    else if (cv_text_is_blank(response->text))
        g_string_append_printf(result, "<no content, status %d>", response->status);
    else
        g_string_append(result, response->text);
    if (response->is_cut)
        cv_web_append_cut_note(result);
    return g_string_free(result, FALSE);
}

/* No result names the URL, as it may hold a key. */
static void on_response(const CvWebResponse *response, const GError *error, void *user)
{
    g_autofree Call *call = user;

    g_free(call->body);
    if (response) {
        cv_invocation_finish(call->invocation, word_response(response), response->status >= 400);
        return;
    }

    g_autofree char *cause = g_strconcat("API request failed: ", error->message, NULL);

    cv_invocation_fail_unanswered(call->invocation, cause);
}

static void start(CvInvocation *invocation)
{
    if (!cv_declared_accept(invocation))
        return;

    const Api *api = invocation->state;
    g_autoptr(GError) error = NULL;
    g_autofree char *url = cv_endpoint_fill(api->endpoint, invocation->arguments, &error);

    if (!url) {
        cv_invocation_fail(invocation, "Invalid arguments for %s: %s", api->tool.name,
                           error->message);
        return;
    }

    bool has_body = g_strv_contains((const char *[]){"POST", "PUT", "PATCH", NULL}, api->method);
    uint64_t timeout_ms = cv_options_timeout_ms(api->options, CV_WEB_DEFAULT_TIMEOUT_SECONDS);
    Call *call = g_new(Call, 1);

    *call = (Call){invocation, has_body ? cv_json_dump(invocation->arguments) : NULL};

    CvWebRequest request = {.url = url,
                            .options = api->options,
                            .headers = api->headers,
                            .method = api->method,
                            .json = call->body,
                            .deadline_ms = uv_now(invocation->context->loop) + timeout_ms};

    invocation->running = cv_web_start(invocation->context, &request, on_response, call);
}

static void check(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    const CvNode *config = cv_node_get(setup->options, "api_config");
    const CvNode *endpoint = cv_node_get(config, "endpoint");

    cv_declared_check(cv_node_get(config, "name"), config, diagnostics);
    cv_declared_check_listed(setup->options, diagnostics);
    if (cv_node_text(endpoint))
        cv_endpoint_check(endpoint, cv_node_get(config, "args"), diagnostics);
}

static void *prepare(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    const CvNode *config = cv_node_get(setup->options, "api_config");
    const char *instruction = cv_node_get_text(config, "instruction");
    const char *written_method = cv_node_get_text(config, "method");
    const char *method = written_method ? written_method : "GET";
    CvEndpoint *endpoint = cv_endpoint_new(cv_node_get_text(config, "endpoint"));
    /* A model that picks the host can send the headers and its own data anywhere, as with fetch. */
    bool only_reads = strcmp(method, "GET") == 0 && cv_endpoint_has_fixed_host(endpoint);
    Api *api = g_new(Api, 1);

    *api = (Api){.tool = {.name = cv_node_get_text(config, "name"),
                          .description = instruction ? instruction : "Call an HTTP API.",
                          .schema = cv_declared_schema(config),
                          .access = only_reads ? CV_ACCESS_READ : CV_ACCESS_WRITE,
                          .start = start},
                 .tools = g_ptr_array_new(),
                 .options = setup->options,
                 .method = method,
                 .endpoint = endpoint,
                 .headers = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(api->tools, &api->tool);
    cv_variables_add_headers(api->headers, cv_node_get(config, "headers"), diagnostics);
    return api;
}

static const GPtrArray *list_tools(void *api)
{
    return ((const Api *)api)->tools;
}

static void free_api(void *state)
{
    Api *api = state;

    json_decref(api->tool.schema);
    g_ptr_array_unref(api->tools);
    cv_endpoint_free(api->endpoint);
    g_ptr_array_unref(api->headers);
    g_free(api);
}

static const char *const methods[] = {"GET", "POST", "PUT", "PATCH", "DELETE", NULL};

static const CvKey config_keys[] = {
    {"name", &cv_shape_text, CV_KEY_REQUIRED},
    {"endpoint", &cv_shape_text, CV_KEY_REQUIRED},
    {"method", CV_ONE_OF(methods), CV_KEY_OPTIONAL},
    {"instruction", &cv_shape_text, CV_KEY_OPTIONAL},
    {"headers", CV_MAP_OF(&cv_shape_text), CV_KEY_OPTIONAL},
    {"args", CV_MAP_OF(CV_MAP_OF(NULL)), CV_KEY_OPTIONAL},
    {"required", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"output_schema", CV_MAP_OF(NULL), CV_KEY_OPTIONAL}, /* documentation: no model API takes one */
    {0},
};

static const CvKey keys[] = {
    {"api_config", CV_OBJECT(config_keys), CV_KEY_REQUIRED},
    {"allow_private_ips", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"timeout", &cv_shape_count, CV_KEY_OPTIONAL},
    {.shape = &cv_toolset_shape},
};

const CvToolsetType cv_toolset_api = {
    .name = "api",
    .options = CV_OBJECT(keys),
    .check = check,
    .prepare = prepare,
    .free = free_api,
    .list_tools = list_tools,
};
