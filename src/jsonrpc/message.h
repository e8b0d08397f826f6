/* Builds and checks the messages of JSON-RPC 2.0. Does no I/O. */
#pragma once

#include "base/json.h"

enum {
    CV_JSONRPC_PARSE_ERROR = -32700,
    CV_JSONRPC_INVALID_REQUEST = -32600,
    CV_JSONRPC_METHOD_NOT_FOUND = -32601,
    CV_JSONRPC_INVALID_PARAMETERS = -32602,
    CV_JSONRPC_INTERNAL_ERROR = -32603,
};

/* Takes `parameters`, which may be NULL. Returns an owned request, or a notification for `id` 0. */
json_t *cv_jsonrpc_request(int64_t id, const char *method, json_t *parameters);

/* Takes `result`, and returns the owned reply. */
json_t *cv_jsonrpc_result(json_t *id, json_t *result);

/* Returns an owned error reply. `id` is NULL if the request's ID is unknown. */
json_t *cv_jsonrpc_error(json_t *id, int code, const char *message);

/* Returns the ID of covey's request that `message` answers, or 0. */
int64_t cv_jsonrpc_reply_id(const json_t *message);

/* Returns the code of an error reply, or 0. */
int64_t cv_jsonrpc_error_code(const json_t *reply);

/* Returns the borrowed ID of a message, or NULL if it has no valid one. */
json_t *cv_jsonrpc_id(const json_t *message);

/* Returns why a server must refuse `message` as an invalid request, or NULL. */
const char *cv_jsonrpc_find_flaw(const json_t *message);
