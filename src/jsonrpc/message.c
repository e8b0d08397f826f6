#include "jsonrpc/message.h"

json_t *cv_jsonrpc_request(int64_t id, const char *method, json_t *parameters)
{
    return json_pack("{ss ss so* so*}", "jsonrpc", "2.0", "method", method, "id",
                     id != 0 ? json_integer(id) : NULL, "params", parameters);
}

json_t *cv_jsonrpc_result(json_t *id, json_t *result)
{
    return json_pack("{ss sO so}", "jsonrpc", "2.0", "id", id, "result", result);
}

json_t *cv_jsonrpc_error(json_t *id, int code, const char *message)
{
    return json_pack("{ss sO? s{si so}}", "jsonrpc", "2.0", "id", id, "error", "code", code,
                     "message", cv_json_text(message));
}

int64_t cv_jsonrpc_reply_id(const json_t *message)
{
    return json_object_get(message, "method") ? 0 : cv_json_get_integer(message, "id", 0);
}

int64_t cv_jsonrpc_error_code(const json_t *reply)
{
    return cv_json_get_integer(json_object_get(reply, "error"), "code", 0);
}

json_t *cv_jsonrpc_id(const json_t *message)
{
    json_t *id = json_object_get(message, "id");

    return json_is_string(id) || json_is_integer(id) ? id : NULL;
}

const char *cv_jsonrpc_find_flaw(const json_t *message)
{
    const json_t *parameters = json_object_get(message, "params");
    bool is_reply = json_object_get(message, "result") || json_object_get(message, "error");

    if (json_is_array(message))
        return "batches are not supported; send one message at a time";
    if (!cv_json_text_is(message, "jsonrpc", "2.0"))
        return "a message must be an object whose \"jsonrpc\" is \"2.0\"";
    if (!cv_json_get_text(message, "method"))
        return is_reply ? NULL : "\"method\" must be a string";
    if (!cv_jsonrpc_id(message) && json_object_get(message, "id"))
        return "\"id\" must be a string or a whole number";
    if (parameters && !json_is_object(parameters))
        return "\"params\" must be an object";
    return NULL;
}
