/* Turns a server's bytes into JSON-RPC messages. Does no I/O.
 *
 * A reply that is too large or malformed comes out as an error reply with the same ID, so that it
 * fails one call and the stream goes on. */
#pragma once

#include "base/json.h"
#include "base/sse.h"

enum {
    CV_MCP_MAX_MESSAGE_BYTES = 16 * 1024 * 1024
};

typedef struct CvMcpReader CvMcpReader;

typedef enum {
    CV_MCP_FRAMING_LINES,
    CV_MCP_FRAMING_EVENTS,
    CV_MCP_FRAMING_WHOLE, /* one message, complete at cv_mcp_reader_finish */
} CvMcpFraming;

/* Arguments are borrowed for the call, which must not feed or free the reader. */
typedef struct {
    void (*on_message)(const json_t *message, void *user);

    /* A line, or the data of an event, that is no message. */
    void (*on_text)(const char *text, void *user);
} CvMcpReaderHandler;

/* `handler` is borrowed as long as the reader. */
CvMcpReader *cv_mcp_reader_new(CvMcpFraming framing, size_t max_message_bytes,
                               const CvMcpReaderHandler *handler, void *user);

void cv_mcp_reader_feed(CvMcpReader *reader, const char *bytes, size_t length);

/* The stream has ended. */
void cv_mcp_reader_finish(CvMcpReader *reader);

/* The borrowed splitter of a stream of events, or NULL. */
const CvSse *cv_mcp_reader_events(const CvMcpReader *reader);

/* Accepts NULL. */
void cv_mcp_reader_free(CvMcpReader *reader);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvMcpReader, cv_mcp_reader_free)
