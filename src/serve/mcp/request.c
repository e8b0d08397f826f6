#include "serve/mcp/request.h"

json_t *cv_mcp_request_parse(CvMcpRequest *request, const char *text, size_t length)
{
    g_autoptr(GError) error = NULL;
    json_t *message = cv_json_parse(text, length, &error);

    if (!message) {
        g_prefix_error(&error, "the message is not JSON: ");
        return cv_jsonrpc_error(NULL, CV_JSONRPC_PARSE_ERROR, error->message);
    }
    *request = (CvMcpRequest){.message = message,
                              .id = cv_jsonrpc_id(message),
                              .method = cv_json_get_text(message, "method"),
                              .parameters = json_object_get(message, "params")};
    request->version = json_string_value(cv_mcp_request_metadata(request, CV_MCP_VERSION_KEY));

    const char *flaw = cv_jsonrpc_find_flaw(message);

    return flaw ? cv_jsonrpc_error(request->id, CV_JSONRPC_INVALID_REQUEST, flaw) : NULL;
}

bool cv_mcp_request_wants_reply(const CvMcpRequest *request)
{
    return request->id && request->method;
}

json_t *cv_mcp_supported_versions(void)
{
    json_t *versions = json_pack("[s]", CV_MCP_MODERN_VERSION);

    for (const char *const *version = cv_mcp_legacy_versions; *version; version++)
        json_array_append_new(versions, json_string(*version));
    return versions;
}

json_t *cv_mcp_request_refuse_version(const CvMcpRequest *request, const char *requested)
{
    json_t *refusal =
        cv_jsonrpc_error(request->id, CV_MCP_UNSUPPORTED_VERSION, "unsupported protocol version");

    json_object_set_new(json_object_get(refusal, "error"), "data",
                        json_pack("{so so}", "supported", cv_mcp_supported_versions(), "requested",
                                  cv_json_text(requested)));
    return refusal;
}

json_t *cv_mcp_request_check_version(const CvMcpRequest *request)
{
    if (request->version && !cv_mcp_is_modern(request->version))
        return cv_mcp_request_refuse_version(request, request->version);
    if (request->version &&
        json_is_object(cv_mcp_request_metadata(request, CV_MCP_CAPABILITIES_KEY)))
        return NULL;
    return cv_jsonrpc_error(request->id, CV_JSONRPC_INVALID_PARAMETERS,
                            "\"_meta\" must have " CV_MCP_VERSION_KEY
                            " and " CV_MCP_CAPABILITIES_KEY);
}

json_t *cv_mcp_request_metadata(const CvMcpRequest *request, const char *key)
{
    return json_object_get(json_object_get(request->parameters, "_meta"), key);
}

json_t *cv_mcp_request_reply(const CvMcpRequest *request, json_t *result)
{
    if (request->version) {
        cv_json_set_text(result, "resultType", "complete");
        json_object_set_new(
            result, "_meta",
            json_pack("{so}", "io.modelcontextprotocol/serverInfo", cv_mcp_identity()));
    }
    return cv_jsonrpc_result(request->id, result);
}

void cv_mcp_request_clear(CvMcpRequest *request)
{
    json_decref(request->message);
    *request = (CvMcpRequest){0};
}
