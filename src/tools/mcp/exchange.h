/* One HTTP request to a server, whose response is a message or a stream of them. It follows
 * redirects within the server, and can resume a stream that breaks. */
#pragma once

#include "base/json.h"
#include "tools/invocation.h"

typedef struct {
    const char *method;
    const char *url;
    const GPtrArray *headers; /* "Name: value", or NULL */
    const json_t *message;    /* the body, or NULL */

    bool expects_reply; /* a response without the reply to `message` is an error */
    bool is_resumable;  /* a stream that ends early is resumed, if its events have IDs */
    bool is_endless;    /* a stream that ends is always opened again */
    bool has_session;   /* an error status may mean that the session has expired */
    bool is_held;       /* nothing is sent until cv_mcp_exchange_release, and `url` is not read */
} CvMcpExchangeOptions;

/* Arguments are borrowed for the call. A callback may cancel the exchange. */
typedef struct {
    void (*on_message)(const json_t *message, void *user);

    /* Optional. Runs before any message, if the response names a session. */
    void (*on_session)(const char *id, void *user);

    /* Optional. The legacy SSE transport's `endpoint` event, as an absolute URL of this server. */
    void (*on_endpoint)(const char *url, void *user);

    CvDoneFn done;
} CvMcpExchangeHandler;

/* Follows base/op.h. Copies `options`, but `method`, `context` and `handler` are borrowed until
 * `done`. */
CvOp *cv_mcp_exchange_start(const CvToolContext *context, const CvMcpExchangeOptions *options,
                            const CvMcpExchangeHandler *handler, void *user);

/* Sends a held exchange to `url`. Does nothing if the exchange is not held. */
void cv_mcp_exchange_release(CvOp *op, const char *url);
