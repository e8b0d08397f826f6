#include "mcp/protocol.h"

#include <string.h>

#include "base/error.h"

const char *const cv_mcp_legacy_versions[] = {"2025-11-25", "2025-06-18", "2025-03-26",
                                              "2024-11-05", NULL};

GQuark cv_mcp_error_quark(void)
{
    return g_quark_from_static_string("covey-mcp-error");
}

bool cv_mcp_error_is(const GError *error, CvMcpErrorCode code)
{
    return g_error_matches(error, CV_MCP_ERROR, (int)code);
}

bool cv_mcp_is_modern(const char *version)
{
    return g_strcmp0(version, CV_MCP_MODERN_VERSION) == 0;
}

bool cv_mcp_is_legacy(const char *version)
{
    return version && g_strv_contains(cv_mcp_legacy_versions, version);
}

json_t *cv_mcp_identity(void)
{
    return json_pack("{ss ss}", "name", "covey", "version", CV_VERSION);
}

static json_t *make_metadata(int64_t id, const char *method, const char *version)
{
    json_t *metadata = json_object();

    if (id != 0 && cv_mcp_is_modern(version)) {
        cv_json_set_text(metadata, CV_MCP_VERSION_KEY, version);
        json_object_set_new(metadata, CV_MCP_CAPABILITIES_KEY, json_object());
        json_object_set_new(metadata, "io.modelcontextprotocol/clientInfo", cv_mcp_identity());
    }
    if (strcmp(method, "tools/call") == 0)
        json_object_set_new(metadata, "progressToken", json_integer(id));
    return metadata;
}

json_t *cv_mcp_message(int64_t id, const char *method, const json_t *parameters,
                       const char *version)
{
    g_autoptr(json_t) sent = parameters ? json_copy((json_t *)parameters) : json_object();
    g_autoptr(json_t) metadata = make_metadata(id, method, version);

    if (json_object_size(metadata) > 0)
        json_object_set(sent, "_meta", metadata);
    return cv_jsonrpc_request(id, method, json_object_size(sent) > 0 ? json_incref(sent) : NULL);
}

json_t *cv_mcp_initialize_parameters(void)
{
    return json_pack("{ss s{} so}", "protocolVersion", cv_mcp_legacy_versions[0], "capabilities",
                     "clientInfo", cv_mcp_identity());
}

json_t *cv_mcp_answer(const json_t *request)
{
    json_t *id = json_object_get(request, "id");

    if (cv_json_text_is(request, "method", "ping"))
        return cv_jsonrpc_result(id, json_object());
    return cv_jsonrpc_error(id, CV_JSONRPC_METHOD_NOT_FOUND, "Method not found");
}

bool cv_mcp_check_reply(const json_t *reply, GError **error)
{
    const char *message = cv_json_get_text(json_object_get(reply, "error"), "message");

    if (json_is_object(json_object_get(reply, "result")))
        return true;
    g_set_error_literal(error, CV_MCP_ERROR, CV_MCP_ERROR_REJECTED,
                        message ? message : "its reply has no result");
    return false;
}

static bool lists_modern_version(const json_t *versions)
{
    for (size_t i = 0; i < json_array_size(versions); i++) {
        if (cv_mcp_is_modern(json_string_value(json_array_get(versions, i))))
            return true;
    }
    return false;
}

CvMcpProbe cv_mcp_read_probe(const json_t *reply)
{
    const json_t *result = json_object_get(reply, "result");
    const json_t *error = json_object_get(reply, "error");
    int64_t code = cv_jsonrpc_error_code(reply);

    if (lists_modern_version(json_object_get(result, "supportedVersions")))
        return CV_MCP_PROBE_MODERN;
    if (code == CV_MCP_UNSUPPORTED_VERSION &&
        lists_modern_version(json_object_get(json_object_get(error, "data"), "supported")))
        return CV_MCP_PROBE_AGAIN;
    if (code == CV_MCP_HEADER_MISMATCH || code == CV_MCP_CAPABILITY_MISSING)
        return CV_MCP_PROBE_REFUSED;
    return CV_MCP_PROBE_LEGACY;
}

char *cv_mcp_progress_text(const json_t *parameters)
{
    const json_t *total = json_object_get(parameters, "total");
    const char *message = cv_json_get_text(parameters, "message");
    GString *text = g_string_new(NULL);

    g_string_printf(text, "%.10g", json_number_value(json_object_get(parameters, "progress")));
    if (json_is_number(total))
        g_string_append_printf(text, "/%.10g", json_number_value(total));
    if (message)
        g_string_append_printf(text, " %s", message);
    return g_string_free(text, FALSE);
}

static void set_or_remove(json_t *object, const char *key, json_t *value)
{
    if (value)
        json_object_set(object, key, value);
    else
        json_object_del(object, key);
}

bool cv_mcp_decline_input(const json_t *result, json_t *parameters, GError **error)
{
    g_autoptr(json_t) responses = json_object();
    json_t *requests = json_object_get(result, "inputRequests");
    const char *key = NULL;
    json_t *request = NULL;

    json_object_foreach (requests, key, request) {
        if (cv_json_text_is(request, "method", "elicitation/create"))
            json_object_set_new(responses, key, json_pack("{ss}", "action", "decline"));
        else if (cv_json_text_is(request, "method", "roots/list"))
            json_object_set_new(responses, key, json_pack("{s[]}", "roots"));
        else
            return cv_fail(error, "it asks for input that covey does not give, such as sampling");
    }
    set_or_remove(parameters, "inputResponses", json_object_size(responses) ? responses : NULL);
    set_or_remove(parameters, "requestState", json_object_get(result, "requestState"));
    return true;
}
