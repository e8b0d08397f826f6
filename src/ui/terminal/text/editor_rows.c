#include "ui/terminal/text/editor_rows.h"

#define JOINER "\u200D"

static bool continues_cluster(const GString *text, size_t offset)
{
    const char *at = text->str + offset;

    if (offset == 0 || offset >= text->len || (guchar)*at < 0x80 || at[-1] == '\n')
        return false;
    if (g_str_has_prefix(g_utf8_prev_char(at), JOINER))
        return true;

    CvGlyph glyph = cv_glyph_read(&at, text->str + text->len);

    return !glyph.width;
}

size_t cv_cluster_end(const GString *text, size_t start)
{
    size_t end = start;

    while (end < text->len && (end == start || continues_cluster(text, end)))
        end = (size_t)(g_utf8_next_char(text->str + end) - text->str);
    return end;
}

size_t cv_cluster_start(const GString *text, size_t end)
{
    size_t start = end;

    while (start > 0 && (start == end || continues_cluster(text, start)))
        start = (size_t)(g_utf8_prev_char(text->str + start) - text->str);
    return start;
}

/* Returns NULL for the last row. A row keeps its last column free for the cursor. */
static const char *find_next_row(const char *start, const char *end, int width)
{
    const char *after_space = NULL;
    int used = 0;

    for (const char *at = start; at < end;) {
        const char *before = at;
        CvGlyph glyph = cv_glyph_read(&at, end);

        if (glyph.character == '\n')
            return at;
        used += glyph.width;
        if (used >= width && glyph.width > 0 && before > start)
            return after_space ? after_space : before;
        if (glyph.character == ' ')
            after_space = at;
    }
    return NULL;
}

void cv_editor_rows_update(CvEditorRows *rows, const GString *text, int width)
{
    if (!rows->starts)
        rows->starts = g_array_new(FALSE, TRUE, sizeof(size_t));
    if (rows->starts->len > 0 && rows->width == width && rows->valid_bytes == SIZE_MAX)
        return;

    /* A change can let a word move up into the row before. */
    int kept = rows->width == width ? cv_editor_rows_find(rows, rows->valid_bytes) - 1 : 1;

    g_array_set_size(rows->starts, (guint)MAX(kept, 1));

    const char *at = text->str + cv_editor_rows_start(rows, cv_editor_rows_count(rows) - 1);

    while ((at = find_next_row(at, text->str + text->len, width))) {
        size_t start = (size_t)(at - text->str);

        g_array_append_val(rows->starts, start);
    }
    rows->width = width;
    rows->valid_bytes = SIZE_MAX;
}

int cv_editor_rows_count(const CvEditorRows *rows)
{
    return (int)rows->starts->len;
}

size_t cv_editor_rows_start(const CvEditorRows *rows, int row)
{
    return g_array_index(rows->starts, size_t, row);
}

int cv_editor_rows_find(const CvEditorRows *rows, size_t offset)
{
    int row = cv_editor_rows_count(rows) - 1;

    while (row > 0 && cv_editor_rows_start(rows, row) > offset)
        row--;
    return row;
}

void cv_editor_rows_clear(CvEditorRows *rows)
{
    g_clear_pointer(&rows->starts, g_array_unref);
}
