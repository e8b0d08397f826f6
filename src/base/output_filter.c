#include "base/output_filter.h"

#include <stdbool.h>
#include <string.h>

#include "base/text.h"

enum {
    ESCAPE = 0x1B,
    /* A longer line is not a progress bar, and is passed on in pieces. */
    MAX_LINE_BYTES = 16 * 1024,
};

/* The forms of a sequence are those of ECMA-48. */
typedef enum {
    IN_TEXT,
    AFTER_ESCAPE,
    IN_SEQUENCE, /* ESC [, up to a final byte */
    IN_STRING,   /* such as ESC ] for a title or a link, up to BEL or ESC \ */
} State;

struct CvOutputFilter {
    State state;
    GString *text;     /* not yet passed on */
    size_t line_start; /* in `text` */
    bool has_returned; /* the cursor is back at the start of the line */
    int column;        /* the number in the present sequence */
    size_t redrawn;
    CvOutputFn pass;
    void *user;
};

CvOutputFilter *cv_output_filter_new(CvOutputFn pass, void *user)
{
    CvOutputFilter *filter = g_new(CvOutputFilter, 1);

    *filter = (CvOutputFilter){.text = g_string_new(NULL), .pass = pass, .user = user};
    return filter;
}

static void put(CvOutputFilter *filter, char byte)
{
    GString *text = filter->text;
    bool has_line = text->len > filter->line_start;

    if (byte == '\b' && has_line) {
        g_string_truncate(
            text, MAX(filter->line_start, cv_text_fit(text->str, text->len, text->len - 1)));
        return;
    }
    if (filter->has_returned && byte == '\n') {
        g_string_append_c(text, '\r');
    } else if (filter->has_returned && has_line) {
        g_string_truncate(text, filter->line_start);
        filter->redrawn++;
    }
    filter->has_returned = false;
    g_string_append_c(text, byte);
    if (byte == '\n' || text->len - filter->line_start > MAX_LINE_BYTES)
        filter->line_start = text->len;
}

static State read_byte(CvOutputFilter *filter, char byte)
{
    if (byte == ESCAPE)
        return AFTER_ESCAPE;
    /* A sequence that is never ended takes no more than the rest of its line. */
    switch (byte == '\n' ? IN_TEXT : filter->state) {
    case AFTER_ESCAPE:
        filter->column = 0;
        if (byte == '[')
            return IN_SEQUENCE;
        if (byte && strchr("]PX^_", byte))
            return IN_STRING;
        return byte >= ' ' && byte <= '/' ? AFTER_ESCAPE : IN_TEXT;
    case IN_SEQUENCE:
        /* Node's spinners move to the first column in this way. */
        filter->has_returned |= byte == 'G' && filter->column <= 1;
        if (g_ascii_isdigit(byte))
            filter->column = MIN(filter->column, 9) * 10 + (byte - '0');
        return byte >= ' ' && byte <= '?' ? IN_SEQUENCE : IN_TEXT;
    case IN_STRING:
        return byte == '\a' ? IN_TEXT : IN_STRING;
    case IN_TEXT:
        break;
    }
    if (byte == '\r')
        filter->has_returned = true;
    else
        put(filter, byte);
    return IN_TEXT;
}

/* Most output has nothing to filter, and its whole lines are passed on as they are. */
static size_t count_plain_lines(const CvOutputFilter *filter, const char *bytes, size_t length)
{
    const char *last = memrchr(bytes, '\n', length);
    size_t count = last ? (size_t)(last + 1 - bytes) : 0;
    bool is_plain = filter->state == IN_TEXT && !filter->has_returned &&
                    !memchr(bytes, ESCAPE, count) && !memchr(bytes, '\r', count) &&
                    !memchr(bytes, '\b', count);

    return is_plain ? count : 0;
}

void cv_output_filter_feed(CvOutputFilter *filter, const char *bytes, size_t length)
{
    size_t plain = count_plain_lines(filter, bytes, length);

    if (plain > 0)
        filter->line_start = g_string_append_len(filter->text, bytes, (gssize)plain)->len;
    for (size_t i = plain; i < length; i++)
        filter->state = read_byte(filter, bytes[i]);
    filter->pass(filter->text->str, filter->line_start, filter->user);
    g_string_erase(filter->text, 0, (gssize)filter->line_start);
    filter->line_start = 0;
}

size_t cv_output_filter_finish(CvOutputFilter *filter)
{
    size_t redrawn = filter->redrawn;

    filter->pass(filter->text->str, filter->text->len, filter->user);
    g_string_free(filter->text, TRUE);
    g_free(filter);
    return redrawn;
}
