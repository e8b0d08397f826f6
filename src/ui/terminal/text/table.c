#include "ui/terminal/text/table.h"

enum {
    GUTTER_COLUMNS = 3,
    MIN_WRAPPED_COLUMNS = 8,
};

struct CvTable {
    guint columns;
    GPtrArray *cells;
    int *widths; /* of each column's widest cell */
    CvAlignment *alignments;
};

CvTable *cv_table_new(guint columns)
{
    CvTable *table = g_new(CvTable, 1);

    *table = (CvTable){columns, g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                       g_new0(int, columns), g_new0(CvAlignment, columns)};
    return table;
}

void cv_table_add_cell(CvTable *table, CvLine *text, CvAlignment alignment)
{
    guint column = table->cells->len % table->columns;

    table->widths[column] = MAX(table->widths[column], cv_line_width(text));
    table->alignments[column] = alignment;
    g_ptr_array_add(table->cells, text);
}

static int total_width(const CvTable *table, int limit)
{
    int total = -GUTTER_COLUMNS;

    for (guint column = 0; column < table->columns; column++)
        total += MIN(table->widths[column], limit) + GUTTER_COLUMNS;
    return total;
}

static void add_part(CvLine *line, const CvPage *cell, int index, CvAlignment alignment)
{
    int end = cv_line_width(line) + cell->width;

    if (index < cv_page_height(cell)) {
        const CvLine *part = cv_page_line(cell, index);

        if (alignment == CV_ALIGN_RIGHT)
            cv_line_fill(line, CV_INK_PLAIN, " ", end - cv_line_width(part));
        cv_line_add_line(line, part);
    }
    cv_line_fill(line, CV_INK_PLAIN, " ", end);
}

static void add_row(const CvTable *table, guint first, int limit, CvPage *page)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cv_page_free);
    g_autoptr(CvLine) no_margin = cv_line_new(CV_INK_PLAIN, NULL);
    int height = 0;

    for (guint column = 0; column < table->columns; column++) {
        CvPage *cell = cv_page_new(MIN(table->widths[column], limit));

        cv_page_wrap(cell, no_margin, no_margin, table->cells->pdata[first + column]);
        height = MAX(height, cv_page_height(cell));
        g_ptr_array_add(cells, cell);
    }
    for (int index = 0; index < height; index++) {
        CvLine *line = cv_page_add_line(page, CV_INK_PLAIN, NULL);

        for (guint column = 0; column < table->columns; column++) {
            cv_line_add(line, CV_INK_FAINT, column > 0 ? " │ " : "");
            add_part(line, cells->pdata[column], index, table->alignments[column]);
        }
    }
}

static void add_rule(const CvTable *table, int limit, CvPage *page)
{
    CvLine *line = cv_page_add_line(page, CV_INK_PLAIN, NULL);

    for (guint column = 0; column < table->columns; column++) {
        cv_line_add(line, CV_INK_FAINT, column > 0 ? "─┼─" : "");
        cv_line_fill(line, CV_INK_FAINT, "─",
                     cv_line_width(line) + CLAMP(table->widths[column], 1, limit));
    }
}

static void add_as_lists(const CvTable *table, CvPage *page)
{
    g_autoptr(CvLine) bullet = cv_line_new(CV_INK_ACCENT, "• ");
    g_autoptr(CvLine) margin = cv_line_new(CV_INK_PLAIN, "  ");

    /* With no row to label, the headings stand by themselves. */
    for (guint i = 0; table->cells->len == table->columns && i < table->columns; i++)
        cv_page_wrap(page, i == 0 ? bullet : margin, margin, table->cells->pdata[i]);
    for (guint i = table->columns; i < table->cells->len; i++) {
        g_autoptr(CvLine) text = g_array_copy(table->cells->pdata[i % table->columns]);

        cv_line_cut(text, page->width);
        cv_line_add(text, CV_INK_PLAIN, ": ");
        cv_line_add_line(text, table->cells->pdata[i]);
        cv_page_wrap(page, i % table->columns == 0 ? bullet : margin, margin, text);
    }
}

void cv_table_lay_out(const CvTable *table, CvPage *page)
{
    int limit = page->width;

    while (limit >= MIN_WRAPPED_COLUMNS && total_width(table, limit) > page->width)
        limit--;
    if (limit < MIN_WRAPPED_COLUMNS) {
        add_as_lists(table, page);
        return;
    }
    for (guint first = 0; first + table->columns <= table->cells->len; first += table->columns) {
        add_row(table, first, limit, page);
        if (first == 0)
            add_rule(table, limit, page);
    }
}

void cv_table_free(CvTable *table)
{
    g_ptr_array_unref(table->cells);
    g_free(table->widths);
    g_free(table->alignments);
    g_free(table);
}
