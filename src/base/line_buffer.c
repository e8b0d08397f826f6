#include "base/line_buffer.h"

#include <string.h>

enum {
    MAX_KEPT_BYTES = 4 * 1024
};

CvLineBuffer cv_line_buffer_start(size_t max_bytes)
{
    return (CvLineBuffer){.text = g_string_new(NULL), .max_bytes = max_bytes};
}

bool cv_line_buffer_gather(CvLineBuffer *line, const char **next, const char *end)
{
    const char *newline = memchr(*next, '\n', (size_t)(end - *next));
    size_t length = (size_t)((newline ? newline : end) - *next);

    line->is_too_long |= line->text->len + length > line->max_bytes;
    if (!line->is_too_long)
        g_string_append_len(line->text, *next, (gssize)length);
    *next = newline ? newline + 1 : end;
    return newline != NULL;
}

void cv_line_buffer_drop(CvLineBuffer *line)
{
    if (line->text->allocated_len > MAX_KEPT_BYTES) {
        g_string_free(line->text, TRUE);
        line->text = g_string_new(NULL);
    }
    g_string_truncate(line->text, 0);
    line->is_too_long = false;
}

void cv_line_buffer_clear(CvLineBuffer *line)
{
    g_string_free(g_steal_pointer(&line->text), TRUE);
}
