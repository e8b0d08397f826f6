#include "serve/mcp/request.h"

static const char *find_flaw(const CvMcpRequest *request)
{
    const json_t *message = request->message;
    bool is_reply = json_object_get(message, "result") || json_object_get(message, "error");

    if (json_is_array(message))
        return "batches are not supported; send one message at a time";
    if (!cv_json_text_is(message, "jsonrpc", "2.0"))
        return "a message must be an object whose \"jsonrpc\" is \"2.0\"";
    if (!request->method)
        return is_reply ? NULL : "\"method\" must be a string";
    if (!request->id && json_object_get(message, "id"))
        return "\"id\" must be a string or a whole number";
    if (request->parameters && !json_is_object(request->parameters))
        return "\"params\" must be an object";
    return NULL;
}

json_t *cv_mcp_request_parse(CvMcpRequest *request, const char *text, size_t length)
{
    g_autoptr(GError) error = NULL;
    json_t *message = cv_json_parse(text, length, &error);
    json_t *id = json_object_get(message, "id");

    if (!message) {
        g_prefix_error(&error, "the message is not JSON: ");
        return cv_mcp_refusal(NULL, CV_RPC_PARSE_ERROR, error->message);
    }
    *request = (CvMcpRequest){.message = message,
                              .id = json_is_string(id) || json_is_integer(id) ? id : NULL,
                              .method = cv_json_get_text(message, "method"),
                              .parameters = json_object_get(message, "params")};
    request->version = json_string_value(cv_mcp_request_metadata(request, CV_MCP_VERSION_KEY));

    const char *flaw = find_flaw(request);

    return flaw ? cv_mcp_refusal(request->id, CV_RPC_INVALID_REQUEST, flaw) : NULL;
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
        cv_mcp_refusal(request->id, CV_RPC_UNSUPPORTED_VERSION, "unsupported protocol version");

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
    return cv_mcp_refusal(request->id, CV_RPC_INVALID_PARAMETERS,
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
    return json_pack("{ss sO so}", "jsonrpc", "2.0", "id", request->id, "result", result);
}

void cv_mcp_request_clear(CvMcpRequest *request)
{
    json_decref(request->message);
    *request = (CvMcpRequest){0};
}
