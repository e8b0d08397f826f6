#include "ui/print/grid.h"

#include "base/text.h"
#include "view/format.h"

enum {
    GAP_COLUMNS = 2,
    MIN_LAST_WIDTH = 16,
};

typedef struct {
    char *text;
    CvStyle style;
} Cell;

struct CvGrid {
    const CvColumn *columns;
    size_t column_count;
    GArray *cells;
    size_t *widths;
};

static void clear_cell(void *cell)
{
    g_free(((Cell *)cell)->text);
}

CvGrid *cv_grid_new(const CvColumn *columns)
{
    CvGrid *grid = g_new(CvGrid, 1);
    size_t count = 1;

    while (columns[count].heading)
        count++;
    *grid =
        (CvGrid){columns, count, g_array_new(FALSE, FALSE, sizeof(Cell)), g_new0(size_t, count)};
    g_array_set_clear_func(grid->cells, clear_cell);
    for (size_t i = 0; i < count; i++)
        cv_grid_add(grid, CV_STYLE_DIM, g_strdup(columns[i].heading));
    return grid;
}

void cv_grid_add(CvGrid *grid, CvStyle style, char *text)
{
    size_t *width = &grid->widths[grid->cells->len % grid->column_count];

    *width = MAX(*width, cv_text_width(text));
    g_array_append_vals(grid->cells, &(Cell){text, style}, 1);
}

static void append_row(GString *out, const CvGrid *grid, const Cell *cells, CvLook look)
{
    size_t last = grid->column_count - 1;
    size_t room = look.columns;

    for (size_t i = 0; i < last; i++) {
        bool is_figure = grid->columns[i].is_figure;
        int padding = (int)(grid->widths[i] - cv_text_width(cells[i].text));

        g_string_append_printf(out, "%*s", is_figure ? padding : 0, "");
        cv_look_append(look, out, cells[i].style, cells[i].text);
        g_string_append_printf(out, "%*s", (is_figure ? 0 : padding) + GAP_COLUMNS, "");
        room -= MIN(room, grid->widths[i] + GAP_COLUMNS);
    }

    g_autofree char *rest = cv_fit_width(cells[last].text, MAX(room, MIN_LAST_WIDTH));

    cv_look_append(look, out, cells[last].style, rest);
    g_string_append_c(out, '\n');
}

void cv_grid_append(GString *out, const CvGrid *grid, CvLook look)
{
    for (size_t first = 0; first < grid->cells->len; first += grid->column_count)
        append_row(out, grid, &g_array_index(grid->cells, Cell, first), look);
}

void cv_grid_free(CvGrid *grid)
{
    g_array_unref(grid->cells);
    g_free(grid->widths);
    g_free(grid);
}
