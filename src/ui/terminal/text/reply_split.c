#include "ui/terminal/text/reply_split.h"

#include <string.h>

#include "base/text.h"

enum {
    MIN_FENCE_LENGTH = 3,
    MAX_OPENING_BYTES = 80,
};

typedef struct {
    size_t offset;
    const char *opening; /* the line that opened the code block around it, or NULL */
} Cut;

static const char *skip_indent(const char *line)
{
    return line + strspn(line, " ");
}

static size_t fence_length(const char *line)
{
    const char *start = skip_indent(line);
    size_t length = strspn(start, *start == '~' ? "~" : "`");

    return length >= MIN_FENCE_LENGTH ? length : 0;
}

/* Returns the fence that is still open after `line`, or NULL. */
static const char *follow_fences(const char *opening, const char *line)
{
    if (!opening)
        return fence_length(line) > 0 ? line : NULL;

    bool closes =
        *skip_indent(line) == *skip_indent(opening) && fence_length(line) >= fence_length(opening);

    return closes ? NULL : opening;
}

static char *cut_off(GString *text, Cut cut)
{
    size_t length = cut.opening ? MIN(strcspn(cut.opening, "\n"), MAX_OPENING_BYTES) : 0;
    char *rest = g_strdup_printf("%.*s%s%s", (int)length, cut.opening ? cut.opening : "",
                                 cut.opening ? "\n" : "", text->str + cut.offset);

    g_string_truncate(text, cut.offset);
    return rest;
}

char *cv_reply_split(GString *text, bool *is_inside_block)
{
    Cut at_block = {0};
    Cut at_line = {0};

    for (const char *line = text->str, *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
        at_line = (Cut){(size_t)(end + 1 - text->str), follow_fences(at_line.opening, line)};
        if (end == line && !at_line.opening && end[1] && !g_ascii_isspace(end[1]))
            at_block = at_line;
    }
    *is_inside_block = at_block.offset < text->len / 2;
    if (!*is_inside_block)
        return cut_off(text, at_block);
    if (at_line.offset < text->len / 2) {
        const char *space = strrchr(text->str + text->len / 2, ' ');
        size_t last_character = cv_text_fit(text->str, text->len, text->len - 1);

        at_line.offset =
            space ? (size_t)(space + 1 - text->str) : MAX(last_character, text->len / 2);
    }
    return cut_off(text, at_line);
}
