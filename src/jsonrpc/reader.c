#include "jsonrpc/reader.h"

#include <string.h>

#include "jsonrpc/message.h"
#include "jsonrpc/outline.h"

enum {
    /* Each brace costs one more try at parsing the line. */
    MAX_BRACES_IN_NOISE = 8
};

struct CvJsonRpcReader {
    CvJsonRpcFraming framing;
    size_t max_message_bytes;
    CvSse *events;
    GString *pending;
    bool is_overflowing;
    CvOutline outline; /* of the message that is too large */
    const CvJsonRpcReaderHandler *handler;
    void *user;
};

static bool is_message(const json_t *value)
{
    return json_object_get(value, "jsonrpc") != NULL;
}

/* Reports an error in place of the reply that `outline` shows. Returns false if it shows none. */
static bool fail_reply(const CvJsonRpcReader *reader, const CvOutline *outline, const char *reason)
{
    g_autoptr(json_t) top = cv_outline_parse(outline);

    if (!is_message(top) || cv_jsonrpc_reply_id(top) == 0)
        return false;

    g_autoptr(json_t) reply =
        cv_jsonrpc_error(json_object_get(top, "id"), CV_JSONRPC_INTERNAL_ERROR, reason);

    reader->handler->on_message(reply, reader->user);
    return true;
}

/* Reports a message, or a batch of them. Returns false if `value` is neither. */
static bool deliver(const CvJsonRpcReader *reader, const json_t *value)
{
    if (is_message(value))
        reader->handler->on_message(value, reader->user);
    for (size_t i = 0; is_message(json_array_get(value, i)); i++)
        reader->handler->on_message(json_array_get(value, i), reader->user);
    return is_message(value) || is_message(json_array_get(value, 0));
}

/* A server that logs without a line break puts its next message on the same line. Returns the
 * owned object that ends the text, or NULL. */
static json_t *parse_after_noise(const char *text, size_t length)
{
    const char *end = text + length;

    for (int tries = 0; tries < MAX_BRACES_IN_NOISE; tries++) {
        text = memchr(text + 1, '{', (size_t)(end - text - 1));
        if (!text)
            return NULL;

        json_t *value = cv_json_parse_lossy(text, (size_t)(end - text), NULL);

        if (value)
            return value;
    }
    return NULL;
}

static bool fail_malformed(const CvJsonRpcReader *reader, const char *text, size_t length,
                           const GError *error)
{
    g_autofree char *reason = g_strdup_printf("its reply is not JSON: %s", error->message);
    CvOutline outline = {0};

    cv_outline_feed(&outline, text, length);
    return fail_reply(reader, &outline, reason);
}

static void read_text(const char *text, size_t length, void *user)
{
    const CvJsonRpcReader *reader = user;
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) value = cv_json_parse_lossy(text, length, &error);

    if (!value)
        value = parse_after_noise(text, length);

    bool is_reported = value ? deliver(reader, value) : fail_malformed(reader, text, length, error);

    if (!is_reported)
        reader->handler->on_text(text, reader->user);
}

/* Takes a message that is too large piece by piece, and then NULL. */
static void read_overflow(const char *bytes, size_t length, void *user)
{
    CvJsonRpcReader *reader = user;

    if (bytes) {
        cv_outline_feed(&reader->outline, bytes, length);
        return;
    }

    g_autofree char *limit = g_format_size_full(reader->max_message_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *reason = g_strdup_printf("its reply is larger than %s; ask for less", limit);

    fail_reply(reader, &reader->outline, reason);
    reader->outline = (CvOutline){0};
}

static void append(CvJsonRpcReader *reader, const char *bytes, size_t length)
{
    GString *pending = reader->pending;

    g_string_append_len(pending, bytes, (gssize)length);
    reader->is_overflowing |= pending->len > reader->max_message_bytes;
    if (reader->is_overflowing) {
        read_overflow(pending->str, pending->len, reader);
        g_string_truncate(pending, 0);
    }
}

static void end_message(CvJsonRpcReader *reader)
{
    /* The buffer is replaced, so that one large message does not cost its size for the whole
     * session. */
    g_autoptr(GString) text = reader->pending;

    reader->pending = g_string_new(NULL);
    if (reader->is_overflowing)
        read_overflow(NULL, 0, reader);
    else if (text->len > 0)
        read_text(text->str, text->len, reader);
    reader->is_overflowing = false;
}

CvJsonRpcReader *cv_jsonrpc_reader_new(CvJsonRpcFraming framing, size_t max_message_bytes,
                                       const CvJsonRpcReaderHandler *handler, void *user)
{
    CvJsonRpcReader *reader = g_new(CvJsonRpcReader, 1);

    *reader = (CvJsonRpcReader){.framing = framing,
                                .max_message_bytes = max_message_bytes,
                                .pending = g_string_new(NULL),
                                .handler = handler,
                                .user = user};
    if (framing == CV_JSONRPC_FRAMING_EVENTS) {
        reader->events = cv_sse_new(max_message_bytes, read_text, reader);
        cv_sse_spill_overflow(reader->events, read_overflow);
    }
    return reader;
}

static void feed_lines(CvJsonRpcReader *reader, const char *bytes, size_t length)
{
    const char *end = bytes + length;

    for (const char *newline; (newline = memchr(bytes, '\n', (size_t)(end - bytes)));) {
        append(reader, bytes, (size_t)(newline - bytes));
        end_message(reader);
        bytes = newline + 1;
    }
    append(reader, bytes, (size_t)(end - bytes));
}

void cv_jsonrpc_reader_feed(CvJsonRpcReader *reader, const char *bytes, size_t length)
{
    switch (reader->framing) {
    case CV_JSONRPC_FRAMING_LINES:
        feed_lines(reader, bytes, length);
        break;
    case CV_JSONRPC_FRAMING_EVENTS:
        cv_sse_feed(reader->events, bytes, length, NULL);
        break;
    case CV_JSONRPC_FRAMING_WHOLE:
        append(reader, bytes, length);
        break;
    }
}

void cv_jsonrpc_reader_finish(CvJsonRpcReader *reader)
{
    end_message(reader);
}

const CvSse *cv_jsonrpc_reader_events(const CvJsonRpcReader *reader)
{
    return reader->events;
}

void cv_jsonrpc_reader_free(CvJsonRpcReader *reader)
{
    if (!reader)
        return;
    cv_sse_free(reader->events);
    g_string_free(reader->pending, TRUE);
    g_free(reader);
}
