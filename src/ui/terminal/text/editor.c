#include "ui/terminal/text/editor.h"

#include <string.h>

#include "base/text.h"
#include "ui/terminal/text/editor_rows.h"

enum {
    MAX_HISTORY = 200,
    WIDTH_UNTIL_DRAWN = 80,
    MAX_CHARACTER_BYTES = 6, /* what g_unichar_to_utf8 asks for */
};

typedef enum {
    BACKWARD,
    FORWARD,
} Direction;

struct CvEditor {
    GString *text;
    size_t cursor; /* an offset in `text` */
    CvEditorRows rows;
    int top_row;
    char *killed; /* what Ctrl+Y puts back, or NULL */
    GPtrArray *history;
    guint recalled; /* how far back; 0 for the draft */
    char *draft;    /* kept while the history is shown */
    bool is_recalling;
};

CvEditor *cv_editor_new(void)
{
    CvEditor *editor = g_new(CvEditor, 1);

    *editor =
        (CvEditor){.text = g_string_new(NULL), .history = g_ptr_array_new_with_free_func(g_free)};
    cv_editor_measure(editor, WIDTH_UNTIL_DRAWN);
    return editor;
}

void cv_editor_free(CvEditor *editor)
{
    g_string_free(editor->text, TRUE);
    cv_editor_rows_clear(&editor->rows);
    g_ptr_array_unref(editor->history);
    g_free(editor->killed);
    g_free(editor->draft);
    g_free(editor);
}

const char *cv_editor_text(const CvEditor *editor)
{
    return editor->text->str;
}

/* Replaces what lies between the cursor and `other_end`. */
static void replace(CvEditor *editor, size_t other_end, const char *text)
{
    size_t start = MIN(editor->cursor, other_end);

    g_string_erase(editor->text, (gssize)start, (gssize)(MAX(editor->cursor, other_end) - start));
    g_string_insert(editor->text, (gssize)start, text);
    editor->cursor = start + strlen(text);
    editor->rows.valid_bytes = MIN(editor->rows.valid_bytes, start);
    editor->is_recalling = false;
}

static void kill_to(CvEditor *editor, size_t other_end)
{
    size_t start = MIN(editor->cursor, other_end);

    if (other_end == editor->cursor)
        return;
    g_free(editor->killed);
    editor->killed = g_strndup(editor->text->str + start, MAX(editor->cursor, other_end) - start);
    replace(editor, other_end, "");
}

void cv_editor_set_text(CvEditor *editor, const char *text)
{
    editor->cursor = 0;
    replace(editor, editor->text->len, text);
}

void cv_editor_commit(CvEditor *editor)
{
    GPtrArray *history = editor->history;

    if (history->len == 0 || strcmp(history->pdata[history->len - 1], editor->text->str) != 0)
        g_ptr_array_add(history, g_strdup(editor->text->str));
    if (history->len > MAX_HISTORY)
        g_ptr_array_remove_index(history, 0);
    editor->recalled = 0;
    cv_editor_set_text(editor, "");
}

bool cv_editor_is_recalling(const CvEditor *editor)
{
    return editor->is_recalling;
}

static void recall(CvEditor *editor, int steps_back)
{
    const GPtrArray *history = editor->history;
    int wanted = (int)editor->recalled + steps_back;

    if (wanted < 0 || wanted > (int)history->len)
        return;
    if (editor->recalled == 0) {
        cv_text_assign(&editor->draft, editor->text->str);
    }
    editor->recalled = (guint)wanted;
    cv_editor_set_text(editor,
                       wanted ? history->pdata[history->len - editor->recalled] : editor->draft);
    editor->is_recalling = wanted > 0;
}

static CvLine *slice(const CvEditor *editor, size_t start, size_t end)
{
    CvLine *line = cv_line_new(CV_INK_PLAIN, NULL);

    cv_line_add_bytes(line, CV_INK_PLAIN, editor->text->str + start, end - start);
    return line;
}

static int columns_between(const CvEditor *editor, size_t start, size_t end)
{
    g_autoptr(CvLine) line = slice(editor, start, end);

    return cv_line_width(line);
}

/* Moving past the first or the last row steps through the history. */
static void move_vertically(CvEditor *editor, int step)
{
    const CvEditorRows *rows = &editor->rows;
    int count = cv_editor_measure(editor, rows->width);
    int row = cv_editor_rows_find(rows, editor->cursor);
    int column = columns_between(editor, cv_editor_rows_start(rows, row), editor->cursor);

    row += step;
    if (row < 0 || row >= count || editor->is_recalling) {
        recall(editor, -step);
        return;
    }

    size_t last = row + 1 < count
                      ? cv_cluster_start(editor->text, cv_editor_rows_start(rows, row + 1))
                      : editor->text->len;

    editor->cursor = cv_editor_rows_start(rows, row);
    while (editor->cursor < last && column > 0) {
        size_t next = cv_cluster_end(editor->text, editor->cursor);

        column -= columns_between(editor, editor->cursor, next);
        editor->cursor = next;
    }
}

static size_t line_start(const CvEditor *editor)
{
    const char *newline = memrchr(editor->text->str, '\n', editor->cursor);

    return newline ? (size_t)(newline + 1 - editor->text->str) : 0;
}

static size_t line_end(const CvEditor *editor)
{
    return editor->cursor + strcspn(editor->text->str + editor->cursor, "\n");
}

static gboolean is_not_space(gunichar character)
{
    return !g_unichar_isspace(character);
}

/* Returns the offset of the far edge of the next word in `direction`. */
static size_t word_edge(const CvEditor *editor, Direction direction,
                        gboolean (*is_letter)(gunichar))
{
    bool is_forward = direction == FORWARD;
    const GString *text = editor->text;
    size_t edge = editor->cursor;
    bool has_met_word = false;

    while (edge != (is_forward ? text->len : 0)) {
        size_t next = is_forward ? cv_cluster_end(text, edge) : cv_cluster_start(text, edge);
        bool is_in_word = is_letter(g_utf8_get_char(text->str + MIN(edge, next)));

        if (has_met_word && !is_in_word)
            break;
        has_met_word = is_in_word;
        edge = next;
    }
    return edge;
}

static void transpose(CvEditor *editor)
{
    const GString *text = editor->text;
    size_t end =
        editor->cursor == line_end(editor) ? editor->cursor : cv_cluster_end(text, editor->cursor);
    size_t middle = cv_cluster_start(text, end);
    size_t start = cv_cluster_start(text, middle);
    g_autofree char *swapped = g_strdup_printf("%.*s%.*s", (int)(end - middle), text->str + middle,
                                               (int)(middle - start), text->str + start);

    editor->cursor = start;
    replace(editor, end, swapped);
}

/* Returns where the key moves the cursor, or SIZE_MAX if it does not move it. */
static size_t find_destination(const CvEditor *editor, gunichar code)
{
    switch (code) {
    case CV_INPUT_EVENT_LEFT:
    case CV_CONTROL('b'):
        return cv_cluster_start(editor->text, editor->cursor);
    case CV_INPUT_EVENT_RIGHT:
    case CV_CONTROL('f'):
        return cv_cluster_end(editor->text, editor->cursor);
    case CV_INPUT_EVENT_ALT | CV_INPUT_EVENT_LEFT:
    case CV_INPUT_EVENT_ALT | 'b':
        return word_edge(editor, BACKWARD, g_unichar_isalnum);
    case CV_INPUT_EVENT_ALT | CV_INPUT_EVENT_RIGHT:
    case CV_INPUT_EVENT_ALT | 'f':
        return word_edge(editor, FORWARD, g_unichar_isalnum);
    case CV_INPUT_EVENT_HOME:
    case CV_CONTROL('a'):
        return line_start(editor);
    case CV_INPUT_EVENT_END:
    case CV_CONTROL('e'):
        return line_end(editor);
    case CV_INPUT_EVENT_ALT | '<':
        return 0;
    case CV_INPUT_EVENT_ALT | '>':
        return editor->text->len;
    default:
        return SIZE_MAX;
    }
}

/* Returns the far end of the text that the key deletes. Most keys delete nothing. */
static size_t find_kill_end(const CvEditor *editor, gunichar code)
{
    switch (code) {
    case CV_CONTROL('u'):
        return MIN(line_start(editor), cv_cluster_start(editor->text, editor->cursor));
    case CV_CONTROL('k'):
        return MAX(line_end(editor), cv_cluster_end(editor->text, editor->cursor));
    case CV_CONTROL('w'):
        return word_edge(editor, BACKWARD, is_not_space);
    case CV_INPUT_EVENT_ALT | CV_INPUT_EVENT_BACKSPACE:
        return word_edge(editor, BACKWARD, g_unichar_isalnum);
    case CV_INPUT_EVENT_ALT | CV_INPUT_EVENT_DELETE:
    case CV_INPUT_EVENT_ALT | 'd':
        return word_edge(editor, FORWARD, g_unichar_isalnum);
    default:
        return editor->cursor;
    }
}

static void apply_command(CvEditor *editor, const CvInputEvent *input)
{
    switch (input->code) {
    case CV_INPUT_EVENT_PASTE:
        replace(editor, editor->cursor, input->text);
        break;
    case CV_INPUT_EVENT_NEWLINE:
    case CV_INPUT_EVENT_ALT | CV_INPUT_EVENT_ENTER:
        replace(editor, editor->cursor, "\n");
        break;
    case CV_INPUT_EVENT_BACKSPACE:
        replace(editor, cv_cluster_start(editor->text, editor->cursor), "");
        break;
    case CV_INPUT_EVENT_DELETE:
    case CV_CONTROL('d'):
        replace(editor, cv_cluster_end(editor->text, editor->cursor), "");
        break;
    case CV_CONTROL('y'):
        replace(editor, editor->cursor, editor->killed ? editor->killed : "");
        break;
    case CV_CONTROL('t'):
        transpose(editor);
        break;
    case CV_INPUT_EVENT_UP:
    case CV_CONTROL('p'):
        move_vertically(editor, -1);
        break;
    case CV_INPUT_EVENT_DOWN:
    case CV_CONTROL('n'):
        move_vertically(editor, 1);
        break;
    default:
        kill_to(editor, find_kill_end(editor, input->code));
        break;
    }
}

void cv_editor_apply(CvEditor *editor, const CvInputEvent *input)
{
    size_t destination = find_destination(editor, input->code);
    char character[MAX_CHARACTER_BYTES + 1] = {0};

    if (destination != SIZE_MAX) {
        editor->cursor = destination;
        editor->is_recalling = false;
    } else if (cv_input_event_is_character(input)) {
        g_unichar_to_utf8(input->code, character);
        replace(editor, editor->cursor, character);
    } else {
        apply_command(editor, input);
    }
}

int cv_editor_measure(CvEditor *editor, int width)
{
    cv_editor_rows_update(&editor->rows, editor->text, width);
    return cv_editor_rows_count(&editor->rows);
}

void cv_editor_draw(CvEditor *editor, CvCanvas *canvas, CvRect area, bool has_focus)
{
    const CvEditorRows *rows = &editor->rows;
    int count = cv_editor_measure(editor, area.width);
    int cursor_row = cv_editor_rows_find(rows, editor->cursor);
    int top = MIN(editor->top_row, MAX(count - area.height, 0));

    if (area.height <= 0 || area.width <= 0)
        return;
    top = CLAMP(top, cursor_row - area.height + 1, cursor_row);
    editor->top_row = top;
    for (int row = top; row < MIN(count, top + area.height); row++) {
        size_t end = row + 1 < count ? cv_editor_rows_start(rows, row + 1) : editor->text->len;
        g_autoptr(CvLine) line = slice(editor, cv_editor_rows_start(rows, row), end);

        cv_canvas_put(canvas, area, row - top, line);
    }
    if (!has_focus)
        return;
    canvas->has_cursor = true;
    canvas->cursor_y = area.y + cursor_row - top;
    canvas->cursor_x =
        area.x + columns_between(editor, cv_editor_rows_start(rows, cursor_row), editor->cursor);
}
