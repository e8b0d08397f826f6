#include "ui/terminal/panels/dialog.h"

enum {
    MAX_FIELD_ROWS = 5,
    PROMPT_COLUMNS = 2,
    MAX_NUMBERED = 9,
    NO_CHOICE = -1,
};

typedef struct {
    int value;
    char letter;
    char *label;
    int first_line; /* on the page of all choices */
    int end_line;
} Choice;

static Choice *choice_at(const CvDialog *dialog, int index)
{
    return &g_array_index(dialog->choices, Choice, index);
}

static int choice_count(const CvDialog *dialog)
{
    return (int)dialog->choices->len;
}

static void clear_choice(void *choice)
{
    g_free(((Choice *)choice)->label);
}

CvDialog *cv_dialog_new(const char *title, CvInk ink, CvBodyFn lay_out_body, const void *subject)
{
    CvDialog *dialog = g_new(CvDialog, 1);

    *dialog = (CvDialog){g_strdup(title), ink, lay_out_body, subject,
                         .choices = g_array_new(FALSE, FALSE, sizeof(Choice))};
    g_array_set_clear_func(dialog->choices, clear_choice);
    return dialog;
}

void cv_dialog_add_choice(CvDialog *dialog, int value, char letter, const char *label)
{
    Choice choice = {value, letter, g_strdup(label), 0, 0};

    g_array_append_val(dialog->choices, choice);
}

static void add_choice_lines(CvPage *page, const Choice *choice, int index, bool is_selected)
{
    g_autofree char *number =
        index < MAX_NUMBERED ? g_strdup_printf(" %d ", index + 1) : g_strdup("   ");

    cv_page_add_labelled(page, CV_INK_ACCENT | CV_INK_BOLD, number, CV_INK_PLAIN, choice->label);
    if (choice->letter)
        cv_line_add_format(cv_page_line(page, cv_page_height(page) - 1), CV_INK_FAINT, " (%c)",
                           choice->letter);
    for (int line = choice->first_line; is_selected && line < cv_page_height(page); line++) {
        cv_line_fit(cv_page_line(page, line), page->width);
        cv_line_highlight(cv_page_line(page, line));
    }
}

static CvPage *lay_out_choices(const CvDialog *dialog, int width, int highlighted)
{
    CvPage *page = cv_page_new(width);

    for (int i = 0; i < choice_count(dialog); i++) {
        choice_at(dialog, i)->first_line = cv_page_height(page);
        add_choice_lines(page, choice_at(dialog, i), i, i == highlighted);
        choice_at(dialog, i)->end_line = cv_page_height(page);
    }
    if (dialog->problem)
        cv_page_add_text(page, CV_INK_BAD, dialog->problem);
    return page;
}

static int field_height(const CvDialog *dialog, int width)
{
    int rows = dialog->field ? cv_editor_measure(dialog->field, width - PROMPT_COLUMNS) : 0;

    return MIN(rows, MAX_FIELD_ROWS);
}

static void update_body(CvDialog *dialog, int width)
{
    if (dialog->body && dialog->body->width == MAX(width, 1) && !dialog->is_live)
        return;
    g_clear_pointer(&dialog->body, cv_page_free);
    dialog->body = cv_page_new(width);
    dialog->lay_out_body(dialog->body, dialog->subject);
}

int cv_dialog_measure(CvDialog *dialog, int width)
{
    int inside_width = cv_rect_inside_width(width);
    g_autoptr(CvPage) choices = lay_out_choices(dialog, inside_width, NO_CHOICE);
    int controls = cv_page_height(choices) + field_height(dialog, inside_width);
    int gap = controls > 0 ? 1 : 0;

    update_body(dialog, inside_width);
    return CV_BOX_ROWS + cv_page_height(dialog->body) + gap + controls;
}

static void draw_field(const CvDialog *dialog, CvCanvas *canvas, CvRect area, bool has_focus)
{
    cv_canvas_put_text(canvas, area, 0, CV_INK_ACCENT | CV_INK_BOLD, ">");
    cv_editor_draw(dialog->field, canvas, cv_rect_take_right(&area, area.width - PROMPT_COLUMNS),
                   has_focus);
}

/* The body keeps a third of the room, however many choices there are. */
static void draw_choices(CvDialog *dialog, CvCanvas *canvas, CvRect *inside, bool has_focus)
{
    g_autoptr(CvPage) page =
        lay_out_choices(dialog, inside->width, has_focus ? dialog->selected : NO_CHOICE);
    int kept = MIN(cv_page_height(dialog->body) + 1, inside->height / 3);
    int height = MIN(cv_page_height(page), inside->height - kept);
    int selected = choice_count(dialog) > 0 ? choice_at(dialog, dialog->selected)->first_line : 0;

    dialog->choice_area = cv_rect_take_bottom(inside, height);
    int lines =
        choice_count(dialog) > 0 ? choice_at(dialog, dialog->selected)->end_line - selected : 0;

    dialog->first_choice_line =
        CLAMP(selected - MAX(height - lines + 1, 0) / 2, 0, cv_page_height(page) - height);
    cv_canvas_put_page(canvas, dialog->choice_area, page, dialog->first_choice_line);
}

static void draw_body(CvDialog *dialog, CvCanvas *canvas, CvRect box, CvRect area)
{
    int hidden = MAX(cv_page_height(dialog->body) - area.height, 0);
    g_autofree char *more = NULL;

    dialog->body_area = area;
    dialog->top = CLAMP(dialog->top, 0, hidden);
    cv_canvas_put_page(canvas, area, dialog->body, dialog->top);
    cv_canvas_scrollbar(canvas, (CvRect){box.x, box.y, box.width, area.height + CV_BOX_ROWS},
                        dialog->ink, dialog->top, area.height, cv_page_height(dialog->body));
    if (dialog->top == hidden)
        return;
    more = g_strdup_printf("↓ %d more (PgDn)", hidden - dialog->top);
    cv_canvas_caption(canvas, box, CV_CORNER_BOTTOM_RIGHT, CV_INK_WARNING | CV_INK_BOLD, more);
}

void cv_dialog_draw(CvDialog *dialog, CvCanvas *canvas, CvRect box, bool has_focus)
{
    CvRect inside = cv_rect_inside(box);
    int whole_height = inside.height;

    update_body(dialog, inside.width);
    cv_canvas_box(canvas, box, dialog->ink, dialog->title);
    draw_choices(dialog, canvas, &inside, has_focus);
    if (dialog->field)
        draw_field(dialog, canvas, cv_rect_take_bottom(&inside, field_height(dialog, inside.width)),
                   has_focus);
    /* A blank row separates the body from the controls. */
    if (inside.height < whole_height && inside.height > 1)
        inside.height--;
    draw_body(dialog, canvas, box, inside);
}

static int pick(CvDialog *dialog, int index)
{
    if (dialog->choice_area.height == 0 || index < 0 || index >= choice_count(dialog))
        return CV_DIALOG_UNDECIDED;

    const Choice *choice = choice_at(dialog, index);
    bool is_in_view = choice->first_line >= dialog->first_choice_line &&
                      choice->end_line <= dialog->first_choice_line + dialog->choice_area.height;

    dialog->selected = index;
    return is_in_view || !dialog->needs_choice_in_view ? choice->value : CV_DIALOG_UNDECIDED;
}

static int click(CvDialog *dialog, const CvInputEvent *input)
{
    int line = dialog->first_choice_line + input->y - dialog->choice_area.y;
    int index = choice_count(dialog) - 1;

    if (!cv_rect_contains(dialog->choice_area, input->x, input->y))
        return CV_DIALOG_UNDECIDED;
    while (index > 0 && choice_at(dialog, index)->first_line > line)
        index--;
    return pick(dialog, index);
}

static int choose(CvDialog *dialog, gunichar code)
{
    int count = choice_count(dialog);

    if (code == CV_INPUT_EVENT_ENTER)
        return pick(dialog, dialog->selected);
    if (code >= '1' && code < '1' + (gunichar)MIN(count, MAX_NUMBERED))
        return pick(dialog, (int)(code - '1'));
    for (int i = 0; i < count; i++) {
        if (code == (gunichar)choice_at(dialog, i)->letter)
            return pick(dialog, i);
    }
    if (code != CV_INPUT_EVENT_UP && code != CV_INPUT_EVENT_DOWN)
        return CV_DIALOG_IGNORED;
    dialog->selected = (dialog->selected + (code == CV_INPUT_EVENT_UP ? count - 1 : 1)) % count;
    return CV_DIALOG_UNDECIDED;
}

static int scroll_body(CvDialog *dialog, const CvInputEvent *input)
{
    int rows = cv_input_event_rows(input, dialog->body_area.height);

    dialog->top = CLAMP(dialog->top + rows, 0, CV_ALL_ROWS);
    return rows != 0 ? CV_DIALOG_UNDECIDED : CV_DIALOG_IGNORED;
}

int cv_dialog_apply(CvDialog *dialog, const CvInputEvent *input)
{
    gunichar code = input->code;
    bool is_end_key = code == CV_INPUT_EVENT_HOME || code == CV_INPUT_EVENT_END;

    if (code == CV_INPUT_EVENT_ESCAPE)
        return CV_DIALOG_DISMISSED;
    if (code == CV_INPUT_EVENT_CLICK)
        return click(dialog, input);
    if (cv_input_event_is_mouse(input) || code == CV_INPUT_EVENT_PAGE_UP ||
        code == CV_INPUT_EVENT_PAGE_DOWN || (is_end_key && !dialog->field))
        return scroll_body(dialog, input);
    if (choice_count(dialog) > 0)
        return choose(dialog, code);
    if (!dialog->field && (code == CV_INPUT_EVENT_ENTER || code == 'q'))
        return CV_DIALOG_DISMISSED;
    if (!dialog->field)
        return scroll_body(dialog, input);
    if (code == CV_INPUT_EVENT_ENTER)
        return CV_DIALOG_SUBMITTED;
    cv_editor_apply(dialog->field, input);
    return CV_DIALOG_UNDECIDED;
}

void cv_dialog_free(CvDialog *dialog)
{
    g_clear_pointer(&dialog->field, cv_editor_free);
    g_clear_pointer(&dialog->body, cv_page_free);
    g_array_unref(dialog->choices);
    g_free(dialog->title);
    g_free(dialog->problem);
    g_free(dialog);
}
