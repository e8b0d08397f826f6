/* An HTTP/1.1 server for programs on this machine. A connection carries one request, so a client
 * that hangs up has given up on just that request. */
#pragma once

#include "base/loop.h"

typedef struct CvHttpServer CvHttpServer;

/* One request and its response. It is valid until `on_close` returns. */
typedef struct CvHttpExchange CvHttpExchange;

typedef struct {
    /* Runs when the headers have arrived. If it responds, `on_body` is not called. */
    void (*on_head)(CvHttpExchange *exchange, void *user);
    void (*on_body)(CvHttpExchange *exchange, const GString *body, void *user);

    /* Runs for every exchange, and never from inside a call on that exchange. */
    void (*on_close)(CvHttpExchange *exchange, void *user);

    size_t max_body_bytes;
} CvHttpServerHandler;

/* Returns an owned server, which takes a listening socket. `handler` must outlive the server. */
CvHttpServer *cv_http_server_new(uv_loop_t *loop, int listener, const CvHttpServerHandler *handler,
                                 void *user);

/* Closes every exchange. */
void cv_http_server_free(CvHttpServer *server);

/* These are borrowed from the exchange, and may hold any bytes. */
const char *cv_http_exchange_method(const CvHttpExchange *exchange);
const char *cv_http_exchange_path(const CvHttpExchange *exchange);

/* NULL if it is missing. `name` is in lower case. Repeated headers are joined by commas. */
const char *cv_http_exchange_header(const CvHttpExchange *exchange, const char *name);

/* Begins the response, once. Each line of `headers` ends with CRLF. */
void cv_http_exchange_respond(CvHttpExchange *exchange, int status, const char *headers);

/* Queues a copy of `text` as more of the body. */
void cv_http_exchange_write(CvHttpExchange *exchange, const char *text);

/* Ends the response. The exchange closes when the client hangs up, or else after 30 seconds. */
void cv_http_exchange_end(CvHttpExchange *exchange);

/* Whether the client is far behind with reading. */
bool cv_http_exchange_is_full(const CvHttpExchange *exchange);
