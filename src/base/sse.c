#include "base/sse.h"

#include <string.h>

#include "base/error.h"

struct CvSse {
    GString *line; /* the start of a line whose end has not arrived */
    GString *data; /* the event so far, with a newline after each field */
    GString *name;
    GString *id; /* counts once its event is complete */
    GString *last_id;
    GString *retry;
    size_t max_event_bytes;
    CvSseFn spill;              /* or NULL */
    bool is_spilling;           /* the present event is over the limit */
    bool has_spilled_from_line; /* the current line is not blank, even if `line` is empty */
    bool seen_line;             /* a byte order mark can no longer follow */
    GString *stray;             /* a JSON object outside any field, since the last event; or NULL */
    bool after_carriage_return; /* a newline that follows belongs to the same line ending */
    CvSseFn on_event;
    void *user;
};

CvSse *cv_sse_new(size_t max_event_bytes, CvSseFn on_event, void *user)
{
    CvSse *sse = g_new(CvSse, 1);

    *sse = (CvSse){.line = g_string_new(NULL),
                   .data = g_string_new(NULL),
                   .name = g_string_new(NULL),
                   .id = g_string_new(NULL),
                   .last_id = g_string_new(NULL),
                   .retry = g_string_new(NULL),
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

/* Appends the line's value if it is the field called `name`. */
static bool append_field(GString *out, const char *name, const char *line, size_t length)
{
    if (!skip_prefix(&line, &length, name) || (length && !skip_prefix(&line, &length, ":")))
        return false;
    skip_prefix(&line, &length, " ");
    g_string_append_len(out, line, (gssize)length);
    return true;
}

static bool replace_field(GString *out, const char *name, const char *line, size_t length)
{
    size_t old_length = out->len;

    if (!append_field(out, name, line, length))
        return false;
    g_string_erase(out, 0, (gssize)old_length);
    return true;
}

static void read_field(CvSse *sse, const char *line, size_t length)
{
    if (append_field(sse->data, "data", line, length))
        g_string_append_c(sse->data, '\n');
    else if (length > 0 && !replace_field(sse->name, "event", line, length) &&
             !replace_field(sse->id, "id", line, length))
        replace_field(sse->retry, "retry", line, length);
}

static void dispatch(CvSse *sse)
{
    if (!g_string_equal(sse->last_id, sse->id))
        g_string_assign(sse->last_id, sse->id->str);
    if (sse->data->len > 1) {
        g_string_truncate(sse->data, sse->data->len - 1);
        sse->on_event(sse->data->str, sse->data->len, sse->user);
    }
    g_string_truncate(sse->data, 0);
    g_string_truncate(sse->name, 0);
}

static void spill_piece(CvSse *sse, const char *bytes, size_t length)
{
    sse->is_spilling = true;
    sse->has_spilled_from_line |= sse->line->len + length > 0;
    sse->spill(sse->data->str, sse->data->len, sse->user);
    sse->spill(sse->line->str, sse->line->len, sse->user);
    sse->spill(bytes, length, sse->user);
    g_string_truncate(sse->data, 0);
    g_string_truncate(sse->line, 0);
}

static void end_spilled_line(CvSse *sse)
{
    sse->is_spilling = sse->has_spilled_from_line;
    sse->has_spilled_from_line = false;
    if (sse->is_spilling)
        return;
    sse->spill(NULL, 0, sse->user);
    dispatch(sse);
}

static void drop_stray(CvSse *sse)
{
    if (sse->stray)
        g_string_free(g_steal_pointer(&sse->stray), TRUE);
}

/* Gemini breaks off a stream with a bare error, laid out over several lines. */
static void note_stray(CvSse *sse, const char *line, size_t length)
{
    if (sse->data->len > 0)
        drop_stray(sse);
    else if (!sse->stray && length > 0 && line[0] == '{')
        sse->stray = g_string_new_len(line, (gssize)length);
    else if (sse->stray && sse->stray->len + length <= sse->max_event_bytes)
        g_string_append_len(sse->stray, line, (gssize)length);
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
    note_stray(sse, line, length);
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

/* Nearly every event is one line of data and a blank line, and is read here in one step. Returns
 * its length, or 0 if `bytes` begins otherwise. `line` is the length of the first line. */
static size_t take_plain_event(CvSse *sse, const char *bytes, size_t length, size_t line)
{
    static const char field[] = "data: ";
    const size_t skipped = sizeof field - 1;
    bool is_between_events =
        sse->line->len + sse->data->len + sse->name->len + sse->id->len + sse->last_id->len == 0 &&
        !sse->is_spilling && !sse->stray;

    if (!is_between_events || line <= skipped || line + 2 > length || line > sse->max_event_bytes ||
        memcmp(bytes, field, skipped) != 0 || memcmp(bytes + line, "\n\n", 2) != 0)
        return 0;
    memcpy(g_string_set_size(sse->data, line - skipped)->str, bytes + skipped, line - skipped);
    sse->seen_line = true;
    sse->on_event(sse->data->str, sse->data->len, sse->user);
    g_string_truncate(sse->data, 0);
    return line + 2;
}

bool cv_sse_feed(CvSse *sse, const char *bytes, size_t length, GError **error)
{
    while (length > 0) {
        if (sse->after_carriage_return)
            skip_prefix(&bytes, &length, "\n");
        sse->after_carriage_return = false;

        size_t taken = line_length(bytes, length);
        size_t whole = take_plain_event(sse, bytes, length, taken);

        if (whole > 0) {
            bytes += whole;
            length -= whole;
            continue;
        }

        bool is_too_large = sse->line->len + sse->data->len + taken > sse->max_event_bytes;

        if (is_too_large && !sse->spill)
            return cv_fail(error, "a stream event is larger than %zu bytes", sse->max_event_bytes);
        if (is_too_large || sse->is_spilling)
            spill_piece(sse, bytes, taken);
        else if (taken == length)
            g_string_append_len(sse->line, bytes, (gssize)length);
        if (taken == length)
            break;
        if (sse->is_spilling)
            end_spilled_line(sse);
        else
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
    note_stray(sse, sse->line->str, sse->line->len);
    return sse->stray ? sse->stray->str : sse->data->str;
}

void cv_sse_spill_overflow(CvSse *sse, CvSseFn spill)
{
    sse->spill = spill;
}

const char *cv_sse_name(const CvSse *sse)
{
    return sse->name->str;
}

const char *cv_sse_last_id(const CvSse *sse)
{
    return sse->last_id->str;
}

uint64_t cv_sse_retry_ms(const CvSse *sse, uint64_t fallback_ms)
{
    guint64 delay_ms = 0;

    if (!g_ascii_string_to_unsigned(sse->retry->str, 10, 0, G_MAXUINT32, &delay_ms, NULL))
        return fallback_ms;
    return delay_ms;
}

void cv_sse_free(CvSse *sse)
{
    if (!sse)
        return;
    drop_stray(sse);
    g_string_free(sse->line, TRUE);
    g_string_free(sse->data, TRUE);
    g_string_free(sse->name, TRUE);
    g_string_free(sse->id, TRUE);
    g_string_free(sse->last_id, TRUE);
    g_string_free(sse->retry, TRUE);
    g_free(sse);
}
