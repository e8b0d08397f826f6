/* The three ways to carry messages to a server and back. */
#pragma once

#include "base/json.h"
#include "tools/invocation.h"
#include "tools/mcp/target.h"

/* Arguments are borrowed for the call. A callback may send and cancel. */
typedef struct {
    void (*on_message)(const json_t *message, void *user);

    /* Receives output other than messages, which may explain a failure. */
    void (*on_log)(const char *bytes, size_t length, void *user);

    /* The server has forgotten the session, so the handshake is needed again. */
    void (*on_expired)(void *user);

    /* Runs once, whether or not closing was asked for. Nothing may be sent afterwards. */
    void (*on_closed)(const GError *reason, void *user);
} CvMcpTransportHandler;

typedef struct {
    const json_t *message;
    const char *version;  /* of the protocol, or NULL before it is agreed */
    const json_t *schema; /* of the tool that is called, or NULL */
} CvMcpEnvelope;

typedef struct CvMcpTransport CvMcpTransport;

struct CvMcpTransport {
    /* Returns NULL, and never calls `done`, if there is nothing to wait for after sending. An error
     * means that no reply will come. */
    CvOp *(*send)(CvMcpTransport *transport, const CvMcpEnvelope *envelope, CvDoneFn done,
                  void *user);

    /* Optional. Starts to receive the messages that a legacy server sends on its own. */
    void (*listen)(CvMcpTransport *transport);

    /* Call it once, when every send is done, and only if `on_closed` has not run. */
    void (*close)(CvMcpTransport *transport);

    /* Call it only after `on_closed`, and when every send is done. */
    void (*free)(CvMcpTransport *transport);
};

/* Each returns an owned transport, and borrows its arguments until that is freed. */
CvMcpTransport *cv_mcp_stdio_open(const CvToolContext *context, const CvMcpTarget *target,
                                  const CvMcpTransportHandler *handler, void *user);
CvMcpTransport *cv_mcp_streamable_open(const CvToolContext *context, const CvMcpTarget *target,
                                       const CvMcpTransportHandler *handler, void *user);
CvMcpTransport *cv_mcp_sse_open(const CvToolContext *context, const CvMcpTarget *target,
                                const CvMcpTransportHandler *handler, void *user);
