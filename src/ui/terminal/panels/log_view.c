#include "ui/terminal/panels/log_view.h"

#include "ui/terminal/panels/entry_layout.h"
#include "ui/terminal/tty/input_decoder.h"

typedef struct {
    CvPage *page;
    unsigned revision;
    bool is_expanded;
    bool is_first;
    bool is_used; /* used since the last frame */
} Layout;

static void free_layout(void *layout)
{
    cv_page_free(((Layout *)layout)->page);
    g_free(layout);
}

void cv_log_view_init(CvLogView *view)
{
    *view = (CvLogView){.layouts = g_hash_table_new_full(NULL, NULL, NULL, free_layout)};
}

void cv_log_view_clear(CvLogView *view)
{
    g_hash_table_unref(view->layouts);
}

void cv_log_view_show(CvLogView *view, CvLog *log)
{
    if (view->log == log)
        return;
    g_hash_table_remove_all(view->layouts);
    view->log = log;
    view->is_scrolled = false;
    view->top = (CvLogPlace){0};
}

static const CvPage *page_of(CvLogView *view, size_t number)
{
    const CvEntry *entry = cv_log_entry(view->log, number);
    Layout *layout = g_hash_table_lookup(view->layouts, GSIZE_TO_POINTER(number));
    Layout wanted = {.revision = entry->revision,
                     .is_expanded = view->is_expanded != entry->is_toggled,
                     .is_first = number == view->log->first};

    if (!layout || layout->revision != wanted.revision || layout->is_first != wanted.is_first ||
        layout->is_expanded != wanted.is_expanded || layout->page->width != view->area.width) {
        wanted.page = cv_entry_lay_out(view->log, number, view->area.width, wanted.is_expanded);
        layout = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_insert(view->layouts, GSIZE_TO_POINTER(number), layout);
    }
    layout->is_used = true;
    return layout->page;
}

/* Moves `place` by `rows`, no further than the first line or the place after the last. */
static CvLogPlace move(CvLogView *view, CvLogPlace place, int rows)
{
    if (place.entry < view->log->first)
        place = (CvLogPlace){.entry = view->log->first};
    place.line += rows;
    while (place.line < 0 && place.entry > view->log->first)
        place.line += cv_page_height(page_of(view, --place.entry));
    place.line = MAX(place.line, 0);
    while (place.entry < cv_log_end(view->log) &&
           place.line >= cv_page_height(page_of(view, place.entry)))
        place.line -= cv_page_height(page_of(view, place.entry++));
    if (place.entry == cv_log_end(view->log))
        place.line = 0;
    return place;
}

static void settle(CvLogView *view)
{
    CvLogPlace last = move(view, (CvLogPlace){.entry = cv_log_end(view->log)}, -view->area.height);
    CvLogPlace top = view->is_scrolled ? move(view, view->top, 0) : last;

    view->is_scrolled = top.entry < last.entry || (top.entry == last.entry && top.line < last.line);
    view->top = view->is_scrolled ? top : last;
}

/* Also clears the mark, so a layout lasts only while each frame uses it. */
static gboolean is_unused(void *number G_GNUC_UNUSED, void *data, void *user G_GNUC_UNUSED)
{
    Layout *layout = data;
    bool was_used = layout->is_used;

    layout->is_used = false;
    return !was_used;
}

static bool starts_with_spinner(const CvEntry *entry, const CvLine *line)
{
    return entry->kind == CV_ENTRY_CALL && line->len > 0 &&
           g_array_index(line, CvGlyph, 0).character == g_utf8_get_char(CV_SPINNER_PLACE);
}

void cv_log_view_draw(CvLogView *view, CvCanvas *canvas, CvRect area, const char *spinner)
{
    view->area = area;
    settle(view);

    CvLogPlace place = view->top;

    for (int row = 0; row < area.height && place.entry < cv_log_end(view->log); row++) {
        const CvLine *line = cv_page_line(page_of(view, place.entry), place.line);

        cv_canvas_put(canvas, area, row, line);
        if (starts_with_spinner(cv_log_entry(view->log, place.entry), line))
            cv_canvas_put_text(canvas, area, row, CV_INK_ACCENT, spinner);
        place = move(view, place, 1);
    }
    g_hash_table_foreach_remove(view->layouts, is_unused, NULL);
}

void cv_log_view_scroll(CvLogView *view, int rows)
{
    if (!view->log)
        return;
    if (ABS(rows) == CV_ALL_ROWS)
        view->top = (CvLogPlace){.entry = rows < 0 ? view->log->first : cv_log_end(view->log)};
    else
        view->top = move(view, view->top, rows);
    view->is_scrolled = true;
    settle(view);
}

void cv_log_view_toggle(CvLogView *view, int y)
{
    if (!view->log)
        return;

    CvLogPlace place = move(view, view->top, y - view->area.y);
    CvEntry *entry = cv_log_entry(view->log, place.entry);

    if (!entry)
        return;
    entry->is_toggled = !entry->is_toggled;
    /* What was clicked stays in view. */
    view->is_scrolled = true;
    if (place.entry == view->top.entry && entry->kind != CV_ENTRY_REPLY)
        view->top.line = 0;
}
