#include "base/sse.h"

#include <string.h>

#include "base/error.h"

struct CvSse {
    GString *line; /* the start of a line whose end has not arrived */
    GString *data; /* the event so far, with a newline after each field */
    size_t max_event_bytes;
    bool seen_line;
    bool after_carriage_return;
    CvSseFn on_event;
    void *user;
};

CvSse *cv_sse_new(size_t max_event_bytes, CvSseFn on_event, void *user)
{
    CvSse *sse = g_new(CvSse, 1);

    *sse = (CvSse){.line = g_string_new(NULL),
                   .data = g_string_new(NULL),
                   .max_event_bytes = max_event_bytes,
                   .on_event = on_event,
                   .user = user};
    return sse;
}

static bool skip_prefix(const char **line, size_t *length, const char *prefix)
{
    size_t prefix_length = strlen(prefix);

    if (*length < prefix_length || memcmp(*line, prefix, prefix_length) != 0)
        return false;
    *line += prefix_length;
    *length -= prefix_length;
    return true;
}

/* Only `data` matters: every API that covey speaks repeats the event's name inside it. */
static void read_field(CvSse *sse, const char *line, size_t length)
{
    if (!skip_prefix(&line, &length, "data") || (length && !skip_prefix(&line, &length, ":")))
        return;
    skip_prefix(&line, &length, " ");
    g_string_append_len(sse->data, line, (gssize)length);
    g_string_append_c(sse->data, '\n');
}

static void dispatch(CvSse *sse)
{
    if (sse->data->len > 1) {
        g_string_truncate(sse->data, sse->data->len - 1);
        sse->on_event(sse->data->str, sse->data->len, sse->user);
    }
    g_string_truncate(sse->data, 0);
}

static void end_line(CvSse *sse, const char *line, size_t length)
{
    if (sse->line->len > 0) {
        g_string_append_len(sse->line, line, (gssize)length);
        line = sse->line->str;
        length = sse->line->len;
    }
    if (!sse->seen_line)
        skip_prefix(&line, &length, "\xEF\xBB\xBF");
    sse->seen_line = true;
    read_field(sse, line, length);
    g_string_truncate(sse->line, 0);
    if (length == 0)
        dispatch(sse);
}

static size_t line_length(const char *bytes, size_t length)
{
    const char *newline = memchr(bytes, '\n', length);
    size_t before_newline = newline ? (size_t)(newline - bytes) : length;
    const char *carriage_return = memchr(bytes, '\r', before_newline);

    return carriage_return ? (size_t)(carriage_return - bytes) : before_newline;
}

bool cv_sse_feed(CvSse *sse, const char *bytes, size_t length, GError **error)
{
    while (length > 0) {
        if (sse->after_carriage_return)
            skip_prefix(&bytes, &length, "\n");
        sse->after_carriage_return = false;

        size_t taken = line_length(bytes, length);

        if (sse->line->len + sse->data->len + taken > sse->max_event_bytes)
            return cv_fail(error, "a stream event is larger than %zu bytes", sse->max_event_bytes);
        if (taken == length) {
            g_string_append_len(sse->line, bytes, (gssize)length);
            break;
        }
        end_line(sse, bytes, taken);
        sse->after_carriage_return = bytes[taken] == '\r';
        bytes += taken + 1;
        length -= taken + 1;
    }
    return true;
}

const char *cv_sse_remainder(CvSse *sse)
{
    read_field(sse, sse->line->str, sse->line->len);
    return sse->data->len > 0 ? sse->data->str : sse->line->str;
}

void cv_sse_free(CvSse *sse)
{
    if (!sse)
        return;
    g_string_free(sse->line, TRUE);
    g_string_free(sse->data, TRUE);
    g_free(sse);
}
