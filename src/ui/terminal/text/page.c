#include "ui/terminal/text/page.h"

CvPage *cv_page_new(int width)
{
    CvPage *page = g_new(CvPage, 1);

    *page = (CvPage){g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref), MAX(width, 1)};
    return page;
}

void cv_page_free(CvPage *page)
{
    g_ptr_array_unref(page->lines);
    g_free(page);
}

int cv_page_height(const CvPage *page)
{
    return (int)page->lines->len;
}

CvLine *cv_page_line(const CvPage *page, int index)
{
    return page->lines->pdata[index];
}

CvLine *cv_page_add_line(CvPage *page, CvInk ink, const char *text)
{
    CvLine *line = cv_line_new(ink, text);

    g_ptr_array_add(page->lines, line);
    return line;
}

/* Returns the end of the line that begins at `start`. A line always holds at least one glyph. */
static guint find_break(const CvLine *text, guint start, int room)
{
    guint last_space = start;
    int width = 0;

    for (guint i = start; i < text->len; i++) {
        CvGlyph glyph = g_array_index(text, CvGlyph, i);

        if (glyph.character == '\n')
            return i;
        /* A break that left the line mostly empty would look worse than a split word. */
        if (glyph.character == ' ' && width > room / 3)
            last_space = i;
        width += glyph.width;
        if (width > room && glyph.width > 0 && i > start)
            return last_space > start ? last_space : i;
    }
    return text->len;
}

static bool is_separator(CvGlyph glyph)
{
    return glyph.character == ' ' || glyph.character == '\n';
}

void cv_page_wrap(CvPage *page, const CvLine *first_margin, const CvLine *margin,
                  const CvLine *text)
{
    int room = page->width - cv_line_width(margin);
    guint start = 0;

    do {
        guint end = find_break(text, start, room);
        CvLine *line = cv_page_add_line(page, CV_INK_PLAIN, NULL);

        cv_line_add_line(line, start == 0 ? first_margin : margin);
        if (end > start)
            g_array_append_vals(line, &g_array_index(text, CvGlyph, start), end - start);
        start = end;
        if (start < text->len && is_separator(g_array_index(text, CvGlyph, start)))
            start++;
    } while (start < text->len);
}

void cv_page_add_labelled(CvPage *page, CvInk label_ink, const char *label, CvInk ink,
                          const char *text)
{
    g_autoptr(CvLine) first_margin = cv_line_new(label_ink, label);
    g_autoptr(CvLine) margin = cv_line_new(CV_INK_PLAIN, NULL);
    g_autoptr(CvLine) content = cv_line_new(ink, text);

    cv_line_fill(margin, CV_INK_PLAIN, " ", cv_line_width(first_margin));
    cv_page_wrap(page, first_margin, margin, content);
}

void cv_page_add_text(CvPage *page, CvInk ink, const char *text)
{
    cv_page_add_labelled(page, CV_INK_PLAIN, "", ink, text);
}

void cv_page_add_heading(CvPage *page, const char *text)
{
    if (cv_page_height(page) > 0)
        cv_page_add_line(page, CV_INK_PLAIN, NULL);
    cv_page_add_text(page, CV_INK_BOLD, text);
}
