/* JSON-RPC with one server. A connection pairs replies with requests, and handles time limits,
 * progress, cancellation and the server's own requests. */
#pragma once

#include "tools/mcp/transport.h"

typedef struct CvMcpConnection CvMcpConnection;

typedef struct {
    void (*on_tools_changed)(void *user);

    /* The server has forgotten the session, so the handshake is needed again. */
    void (*on_expired)(void *user);

    /* Runs at most once, when the server is gone or going. Later requests fail with `reason`. */
    void (*on_lost)(const GError *reason, void *user);

    /* Every request is done, and the connection is freed when this returns. */
    void (*on_closed)(void *user);
} CvMcpConnectionHandler;

typedef struct {
    const char *method;
    const json_t *parameters; /* or NULL */
    const json_t *schema;     /* of the tool that is called, or NULL */
    bool is_notification;     /* done once it is delivered */
    bool is_cancellable;      /* the server is told when it is given up */
    uint64_t timeout_ms;      /* 0 for none */
    bool progress_renews_timeout;
} CvMcpClientRequest;

typedef struct {
    /* Optional. */
    void (*on_progress)(const char *text, void *user);

    /* `reply` is the whole message if one came, even with an error. Both are borrowed. */
    void (*done)(const json_t *reply, const GError *error, void *user);
} CvMcpReplyHandler;

/* The connection frees itself after `on_closed`, and borrows its arguments until then. */
CvMcpConnection *cv_mcp_connection_open(const CvToolContext *context, const CvMcpTarget *target,
                                        const CvMcpConnectionHandler *handler, void *user);

/* Sets the revision that later messages are written in; NULL for the legacy handshake. */
void cv_mcp_connection_set_version(CvMcpConnection *connection, const char *version);

/* Whether tool arguments are repeated in headers, as the tool's schema marks them. */
bool cv_mcp_connection_mirrors_arguments(const CvMcpConnection *connection);

/* Follows base/op.h. `handler` is borrowed until `done`, and `options` only for this call. */
CvOp *cv_mcp_connection_send(CvMcpConnection *connection, const CvMcpClientRequest *options,
                             const CvMcpReplyHandler *handler, void *user);

/* Asks the server to say when its tools change. If a modern server stops doing so, that is
 * reported as a change. */
void cv_mcp_connection_subscribe(CvMcpConnection *connection);

/* Returns the owned first match of `expression` in what the server last logged, or NULL. */
char *cv_mcp_connection_find_logged(const CvMcpConnection *connection, const char *expression);

/* Returns an owned copy of `error` that ends with what the server last logged, if anything. */
GError *cv_mcp_connection_explain(const CvMcpConnection *connection, const GError *error);

/* Fails its requests and ends the server or the session. May be repeated. */
void cv_mcp_connection_close(CvMcpConnection *connection);
