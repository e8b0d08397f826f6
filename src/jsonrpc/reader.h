/* Turns a server's bytes into JSON-RPC messages. Does no I/O.
 *
 * A reply that is too large or malformed comes out as an error reply with the same ID, so that it
 * fails one call and the stream goes on. */
#pragma once

#include "base/json.h"
#include "base/sse.h"

typedef struct CvJsonRpcReader CvJsonRpcReader;

typedef enum {
    CV_JSONRPC_FRAMING_LINES,
    CV_JSONRPC_FRAMING_EVENTS,
    CV_JSONRPC_FRAMING_WHOLE, /* one message, complete at cv_jsonrpc_reader_finish */
} CvJsonRpcFraming;

/* Arguments are borrowed for the call, which must not feed or free the reader. */
typedef struct {
    void (*on_message)(const json_t *message, void *user);

    /* Gets a line, or the data of an event, that is not a message. */
    void (*on_text)(const char *text, void *user);
} CvJsonRpcReaderHandler;

/* `handler` is borrowed as long as the reader. */
CvJsonRpcReader *cv_jsonrpc_reader_new(CvJsonRpcFraming framing, size_t max_message_bytes,
                                       const CvJsonRpcReaderHandler *handler, void *user);

void cv_jsonrpc_reader_feed(CvJsonRpcReader *reader, const char *bytes, size_t length);

/* The stream has ended. */
void cv_jsonrpc_reader_finish(CvJsonRpcReader *reader);

/* The borrowed splitter of a stream of events, or NULL. */
const CvSse *cv_jsonrpc_reader_events(const CvJsonRpcReader *reader);

/* Accepts NULL. */
void cv_jsonrpc_reader_free(CvJsonRpcReader *reader);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvJsonRpcReader, cv_jsonrpc_reader_free)
