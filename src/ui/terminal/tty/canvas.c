#include "ui/terminal/tty/canvas.h"

#include <string.h>

static const CvCell blank = {.text = L" "};

void cv_canvas_reset(CvCanvas *canvas, int width, int height)
{
    *canvas = (CvCanvas){.width = width,
                         .height = height,
                         .cells = g_renew(CvCell, canvas->cells, (size_t)(width * height))};
    for (int i = 0; i < width * height; i++)
        canvas->cells[i] = blank;
}

/* Covering either half of a wide character removes the other half too. */
static void vacate(const CvCanvas *canvas, CvCell *row, int x)
{
    if (!row[x].text[0])
        row[x - 1] = blank;
    if (x + 1 < canvas->width && !row[x + 1].text[0])
        row[x + 1] = blank;
    row[x] = blank;
}

static void place(const CvCanvas *canvas, CvCell *row, int x, CvGlyph glyph)
{
    for (int i = 0; i < glyph.width; i++)
        vacate(canvas, row, x + i);
    if (glyph.character == '\t')
        return;
    row[x] = (CvCell){{(wchar_t)glyph.character}, glyph.ink};
    if (glyph.width == 2)
        row[x + 1] = (CvCell){0};
}

static void add_mark(CvCell *cell, CvGlyph mark)
{
    size_t length = wcslen(cell->text);

    if (mark.character != '\n' && length + 1 < G_N_ELEMENTS(cell->text))
        cell->text[length] = (wchar_t)mark.character;
}

void cv_canvas_put(CvCanvas *canvas, CvRect area, int row, const CvLine *line)
{
    int y = area.y + row;
    int end = MIN(area.x + area.width, canvas->width);
    int x = area.x;
    CvCell *last = NULL;

    if (row < 0 || row >= area.height || y < 0 || y >= canvas->height || x < 0)
        return;

    CvCell *cells = &canvas->cells[y * canvas->width];

    for (guint i = 0; i < line->len; i++) {
        CvGlyph glyph = g_array_index(line, CvGlyph, i);

        if (x + glyph.width > end)
            return;
        if (glyph.width > 0) {
            place(canvas, cells, x, glyph);
            last = &cells[x];
            x += glyph.width;
        } else if (last) {
            add_mark(last, glyph);
        }
    }
}

void cv_canvas_put_text(CvCanvas *canvas, CvRect area, int row, CvInk ink, const char *text)
{
    g_autoptr(CvLine) line = cv_line_new(ink, text);

    cv_line_cut(line, area.width);
    cv_canvas_put(canvas, area, row, line);
}

void cv_canvas_put_page(CvCanvas *canvas, CvRect area, const CvPage *page, int top)
{
    for (int row = 0; row < area.height && top + row < cv_page_height(page); row++)
        cv_canvas_put(canvas, area, row, cv_page_line(page, top + row));
}

static CvLine *box_row(CvInk ink, const char *left, const char *filler, const char *right,
                       int width)
{
    CvLine *line = cv_line_new(ink, left);

    cv_line_fill(line, *filler == ' ' ? CV_INK_PLAIN : ink, filler, width - 1);
    cv_line_add(line, ink, right);
    return line;
}

static CvLine *make_caption(CvRect box, CvInk ink, const char *text)
{
    CvLine *line = cv_line_new(CV_INK_PLAIN, " ");

    cv_line_add(line, ink, text);
    cv_line_cut(line, box.width - CV_BOX_COLUMNS - (int)strlen(" "));
    cv_line_add(line, CV_INK_PLAIN, " ");
    return line;
}

void cv_canvas_box(CvCanvas *canvas, CvRect box, CvInk ink, const char *title)
{
    g_autoptr(CvLine) top = box_row(ink, "╭", "─", "╮", box.width);
    g_autoptr(CvLine) middle = box_row(ink, "│", " ", "│", box.width);
    g_autoptr(CvLine) bottom = box_row(ink, "╰", "─", "╯", box.width);
    g_autoptr(CvLine) caption =
        make_caption(box, ink == CV_INK_FAINT ? CV_INK_PLAIN : ink | CV_INK_BOLD, title);

    cv_canvas_put(canvas, box, box.height - 1, bottom);
    for (int row = 0; row < MAX(box.height - 1, 1); row++)
        cv_canvas_put(canvas, box, row, row == 0 ? top : middle);
    if (*title)
        cv_canvas_put(canvas, (CvRect){box.x + 1, box.y, box.width - 2, box.height}, 0, caption);
}

void cv_canvas_caption(CvCanvas *canvas, CvRect box, CvCorner corner, CvInk ink, const char *text)
{
    g_autoptr(CvLine) caption = make_caption(box, ink, text);
    CvRect area = {box.x + 1, box.y, MAX(box.width - 2, 0), box.height};

    if (corner != CV_CORNER_BOTTOM_LEFT)
        area = cv_rect_take_right(&area, cv_line_width(caption));
    if (*text)
        cv_canvas_put(canvas, area, corner == CV_CORNER_TOP_RIGHT ? 0 : box.height - 1, caption);
}

void cv_canvas_scrollbar(CvCanvas *canvas, CvRect box, CvInk ink, int top, int shown, int total)
{
    CvRect track = {box.x + box.width - 1, box.y + 1, 1, box.height - CV_BOX_ROWS};

    if (shown >= total)
        return;

    int length = MAX(track.height * shown / total, 1);
    int start = (int)((gint64)(track.height - length) * top / (total - shown));

    for (int row = start; row < start + length; row++)
        cv_canvas_put_text(canvas, track, row, ink, "┃");
}

void cv_canvas_clear(CvCanvas *canvas)
{
    g_free(canvas->cells);
    *canvas = (CvCanvas){0};
}

void cv_canvas_fade(CvCanvas *canvas)
{
    for (int i = 0; i < canvas->width * canvas->height; i++) {
        if (canvas->cells[i].text[0])
            canvas->cells[i].ink = canvas->cells[i].text[0] == L' ' ? CV_INK_PLAIN : CV_INK_FAINT;
    }
    canvas->has_cursor = false;
}
