/* Streaming HTTP requests on the loop. */
#pragma once

#include "base/loop.h"
#include "base/op.h"

typedef struct CvHttp CvHttp;
typedef struct CvTransfer CvTransfer;

typedef struct {
    const char *url;            /* http or https; redirects are not followed */
    const char *const *headers; /* "Name: value", with no line break */
    char *body;                 /* taken; NULL for none */
    const char *method;         /* NULL for POST if it has a body, and else GET */

    /* Refuses to connect to a private address, whatever name led there. Uses no proxy, as that
     * would hide the address. */
    bool is_public_only;
    bool accepts_compression;

    /* Uses a new connection. libcurl sends a request again if a connection that it had kept open
     * ends with no reply, though the server may have acted on it. */
    bool has_side_effects;
} CvHttpRequest;

typedef struct {
    /* `bytes` is borrowed for the call, which may cancel the transfer or start another. */
    void (*on_body)(const char *bytes, size_t length, void *user);

    /* `error` is set if the transfer broke or was cancelled, whatever the HTTP status.
     * `transfer` can be read until this returns. */
    void (*done)(CvTransfer *transfer, const GError *error, void *user);
} CvHttpHandler;

/* Returns an owned client, whose transfers share connections, addresses and TLS sessions. */
CvHttp *cv_http_new(uv_loop_t *loop);

/* Follows the rules of base/op.h. `handler` is borrowed until `done`, and all of `request` but its
 * body only for the call. Cancelling closes the connection, or resets the stream. */
CvOp *cv_http_start(CvHttp *http, CvHttpRequest request, const CvHttpHandler *handler, void *user);

/* Every transfer must be done first. */
void cv_http_free(CvHttp *http);

/* The transfer that cv_http_start returned `op` for. */
CvTransfer *cv_transfer_of(CvOp *op);

/* The HTTP status, or 0 before one has arrived. */
int cv_transfer_status(CvTransfer *transfer);

/* A response header, borrowed until the next call, or NULL. */
const char *cv_transfer_header(CvTransfer *transfer, const char *name);

/* Whether any of its request's body went out. */
bool cv_transfer_was_sent(const CvTransfer *transfer);

/* Returns all the response's headers, each as "Name: value", as an owned array. */
GStrv cv_transfer_headers(CvTransfer *transfer);

/* Whether the transfer failed in a way that a retry cannot fix, such as a bad certificate. */
bool cv_transfer_is_hopeless(const CvTransfer *transfer);
