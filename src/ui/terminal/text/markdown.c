#include "ui/terminal/text/markdown.h"

#include <md4c.h>
#include <string.h>

#include "ui/terminal/text/table.h"

/* A quote, a list or one of its items. */
typedef struct {
    MD_BLOCKTYPE type;
    guint margin_length; /* the length of the margin outside it */
    bool is_tight;
    unsigned next_number;
} Container;

typedef struct {
    CvPage *page;
    CvLine *text;         /* of the current block */
    CvLine *margin;       /* for every line */
    CvLine *first_margin; /* for the next line: the same, but with the marks of new items */
    GArray *containers;
    GArray *inks; /* a stack */
    bool owes_gap;
    bool is_diff;
    CvTable *table;
} Writer;

static CvInk current_ink(const Writer *writer)
{
    const GArray *inks = writer->inks;

    return inks->len > 0 ? g_array_index(inks, CvInk, inks->len - 1) : CV_INK_PLAIN;
}

/* Attributes add up, but an inner tone replaces the outer tone. */
static void push_ink(Writer *writer, CvInk added)
{
    CvInk ink = current_ink(writer);

    if (added & CV_INK_TONE_MASK)
        ink &= ~(CvInk)CV_INK_TONE_MASK;
    ink |= added;
    g_array_append_val(writer->inks, ink);
}

static void pop_ink(Writer *writer)
{
    g_array_set_size(writer->inks, MAX(writer->inks->len, 1) - 1);
}

static Container *innermost(const Writer *writer)
{
    return &g_array_index(writer->containers, Container, writer->containers->len - 1);
}

static void settle_gap(Writer *writer)
{
    if (writer->owes_gap)
        cv_line_add_line(cv_page_add_line(writer->page, CV_INK_PLAIN, NULL), writer->margin);
    writer->owes_gap = false;
}

static void write_line(Writer *writer, const CvLine *text)
{
    cv_page_wrap(writer->page, writer->first_margin, writer->margin, text);
    g_array_set_size(writer->first_margin, 0);
    cv_line_add_line(writer->first_margin, writer->margin);
}

static void flush_text(Writer *writer)
{
    if (writer->text->len > 0)
        write_line(writer, writer->text);
    g_array_set_size(writer->text, 0);
}

/* Past half the page, nesting indents no further. */
static void open_container(Writer *writer, Container container, const char *mark)
{
    bool is_quote = container.type == MD_BLOCK_QUOTE;

    container.margin_length = writer->margin->len;
    g_array_append_val(writer->containers, container);
    if (cv_line_width(writer->margin) > writer->page->width / 2)
        return;
    cv_line_add(writer->first_margin, is_quote ? CV_INK_FAINT : CV_INK_ACCENT, mark);
    cv_line_add(writer->margin, CV_INK_FAINT, is_quote ? mark : "");
    cv_line_fill(writer->margin, CV_INK_PLAIN, " ", cv_line_width(writer->first_margin));
}

static void close_container(Writer *writer)
{
    g_array_set_size(writer->margin, innermost(writer)->margin_length);
    g_array_set_size(writer->first_margin, writer->margin->len);
    g_array_set_size(writer->containers, writer->containers->len - 1);
}

static void open_item(Writer *writer, const MD_BLOCK_LI_DETAIL *item)
{
    Container *list = innermost(writer);
    g_autofree char *mark =
        list->type == MD_BLOCK_OL ? g_strdup_printf("%u. ", list->next_number++) : g_strdup("• ");
    const char *box = item->task_mark == ' ' ? "[ ] " : "[✓] ";

    open_container(writer, (Container){.type = MD_BLOCK_LI, .is_tight = list->is_tight},
                   item->is_task ? box : mark);
}

static void close_item(Writer *writer)
{
    bool is_mark_unwritten = memcmp(writer->first_margin->data, writer->margin->data,
                                    writer->margin->len * sizeof(CvGlyph)) != 0;

    if (is_mark_unwritten)
        write_line(writer, writer->text);
    writer->owes_gap = !innermost(writer)->is_tight;
    close_container(writer);
}

static void open_code(Writer *writer, const MD_BLOCK_CODE_DETAIL *code)
{
    g_autofree char *language = g_strndup(code->lang.text, code->lang.size);

    writer->is_diff = g_strcmp0(language, "diff") == 0;
    open_container(writer, (Container){.type = MD_BLOCK_QUOTE}, "▏ ");
}

static CvInk diff_ink(gunichar sign)
{
    if (sign == '+')
        return CV_INK_GOOD;
    return sign == '-' ? CV_INK_BAD : CV_INK_PLAIN;
}

static void write_code_line(Writer *writer)
{
    CvLine *text = writer->text;

    for (guint i = 0; writer->is_diff && i < text->len; i++)
        g_array_index(text, CvGlyph, i).ink = diff_ink(g_array_index(text, CvGlyph, 0).character);
    write_line(writer, text);
    g_array_set_size(text, 0);
}

static void close_cell(Writer *writer, const MD_BLOCK_TD_DETAIL *cell)
{
    CvAlignment alignment = cell->align == MD_ALIGN_RIGHT ? CV_ALIGN_RIGHT : CV_ALIGN_LEFT;

    cv_table_add_cell(writer->table, writer->text, alignment);
    writer->text = cv_line_new(CV_INK_PLAIN, NULL);
}

static void write_table(Writer *writer)
{
    g_autoptr(CvTable) table = g_steal_pointer(&writer->table);
    g_autoptr(CvPage) page = cv_page_new(writer->page->width - cv_line_width(writer->margin));

    cv_table_lay_out(table, page);
    for (int i = 0; i < cv_page_height(page); i++)
        write_line(writer, cv_page_line(page, i));
}

static void open_list(Writer *writer, MD_BLOCKTYPE type, const void *detail)
{
    const MD_BLOCK_OL_DETAIL *numbered = detail;
    const MD_BLOCK_UL_DETAIL *bulleted = detail;
    Container list = {.type = type, .next_number = type == MD_BLOCK_OL ? numbered->start : 0};

    list.is_tight = type == MD_BLOCK_OL ? numbered->is_tight : bulleted->is_tight;
    open_container(writer, list, "");
}

static CvInk heading_ink(const MD_BLOCK_H_DETAIL *heading)
{
    if (heading->level == 1)
        return CV_INK_ACCENT | CV_INK_BOLD | CV_INK_UNDERLINE;
    return heading->level == 2 ? CV_INK_ACCENT | CV_INK_BOLD : CV_INK_BOLD;
}

static int enter_block(MD_BLOCKTYPE type, void *detail, void *user)
{
    Writer *writer = user;

    flush_text(writer);
    settle_gap(writer);
    if (type == MD_BLOCK_QUOTE)
        open_container(writer, (Container){.type = type}, "┃ ");
    else if (type == MD_BLOCK_UL || type == MD_BLOCK_OL)
        open_list(writer, type, detail);
    else if (type == MD_BLOCK_LI)
        open_item(writer, detail);
    else if (type == MD_BLOCK_CODE)
        open_code(writer, detail);
    else if (type == MD_BLOCK_H || type == MD_BLOCK_TH)
        push_ink(writer, type == MD_BLOCK_H ? heading_ink(detail) : CV_INK_BOLD);
    else if (type == MD_BLOCK_TABLE)
        writer->table = cv_table_new(((const MD_BLOCK_TABLE_DETAIL *)detail)->col_count);
    else if (type == MD_BLOCK_HR)
        cv_line_fill(writer->text, CV_INK_FAINT, "─",
                     writer->page->width - cv_line_width(writer->margin));
    return 0;
}

static int leave_block(MD_BLOCKTYPE type, void *detail, void *user)
{
    Writer *writer = user;

    if (type == MD_BLOCK_H || type == MD_BLOCK_TH)
        pop_ink(writer);
    if (type == MD_BLOCK_TH || type == MD_BLOCK_TD)
        close_cell(writer, detail);
    flush_text(writer);
    if (type == MD_BLOCK_TABLE)
        write_table(writer);
    else if (type == MD_BLOCK_LI)
        close_item(writer);
    else if (type == MD_BLOCK_QUOTE || type == MD_BLOCK_CODE || type == MD_BLOCK_UL ||
             type == MD_BLOCK_OL)
        close_container(writer);
    if (!writer->table)
        writer->owes_gap = writer->containers->len == 0 || !innermost(writer)->is_tight;
    return 0;
}

static int enter_span(MD_SPANTYPE type, void *detail G_GNUC_UNUSED, void *user)
{
    static const CvInk inks[] = {[MD_SPAN_EM] = CV_INK_ITALIC,
                                 [MD_SPAN_STRONG] = CV_INK_BOLD,
                                 [MD_SPAN_A] = CV_INK_ACCENT | CV_INK_UNDERLINE,
                                 [MD_SPAN_IMG] = CV_INK_ITALIC,
                                 [MD_SPAN_CODE] = CV_INK_CODE};

    push_ink(user, type < G_N_ELEMENTS(inks) ? inks[type] : CV_INK_PLAIN);
    return 0;
}

/* Shows where a link leads, unless the link's text is that address. */
static void add_address(Writer *writer, const MD_ATTRIBUTE *address)
{
    g_autoptr(CvLine) shown = cv_line_new(CV_INK_PLAIN, NULL);
    const CvLine *text = writer->text;
    bool is_repeat = false;

    cv_line_add_bytes(shown, current_ink(writer), address->size ? address->text : "",
                      address->size);
    if (shown->len > 0 && shown->len <= text->len)
        is_repeat = memcmp(&g_array_index(text, CvGlyph, text->len - shown->len), shown->data,
                           shown->len * sizeof(CvGlyph)) == 0;
    if (shown->len > 0 && !is_repeat)
        cv_line_add_format(writer->text, CV_INK_FAINT, " (%.*s)", (int)address->size,
                           address->text);
}

static int leave_span(MD_SPANTYPE type, void *detail, void *user)
{
    if (type == MD_SPAN_A)
        add_address(user, &((const MD_SPAN_A_DETAIL *)detail)->href);
    else if (type == MD_SPAN_IMG)
        add_address(user, &((const MD_SPAN_IMG_DETAIL *)detail)->src);
    pop_ink(user);
    return 0;
}

/* md4c leaves entities to its caller. The rarer ones are shown as they were written. */
static const char *decode_entity(const char *text, size_t length)
{
    static const char *const entities[][2] = {
        {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&nbsp;", " "}};

    for (size_t i = 0; i < G_N_ELEMENTS(entities); i++) {
        if (strncmp(text, entities[i][0], length) == 0)
            return entities[i][1];
    }
    return NULL;
}

static int add_text(MD_TEXTTYPE type, const MD_CHAR *text, MD_SIZE length, void *user)
{
    Writer *writer = user;
    const char *entity = type == MD_TEXT_ENTITY ? decode_entity(text, length) : NULL;
    /* A code span has an ink on the stack, and a code block has none. */
    bool is_code_block = type == MD_TEXT_CODE && writer->inks->len == 0;

    if (is_code_block && *text == '\n')
        write_code_line(writer);
    else if (entity)
        cv_line_add(writer->text, current_ink(writer), entity);
    else
        cv_line_add_bytes(writer->text, is_code_block ? CV_INK_CODE : current_ink(writer), text,
                          length);
    return 0;
}

void cv_markdown_lay_out(CvPage *page, const char *text, size_t length)
{
    static const MD_PARSER parser = {.flags = MD_FLAG_TABLES | MD_FLAG_TASKLISTS | MD_FLAG_NOHTML,
                                     .enter_block = enter_block,
                                     .leave_block = leave_block,
                                     .enter_span = enter_span,
                                     .leave_span = leave_span,
                                     .text = add_text};
    g_autoptr(CvLine) margin = cv_line_new(CV_INK_PLAIN, NULL);
    g_autoptr(CvLine) first_margin = cv_line_new(CV_INK_PLAIN, NULL);
    g_autoptr(GArray) containers = g_array_new(FALSE, FALSE, sizeof(Container));
    g_autoptr(GArray) inks = g_array_new(FALSE, FALSE, sizeof(CvInk));
    Writer writer = {.page = page,
                     .text = cv_line_new(CV_INK_PLAIN, NULL),
                     .margin = margin,
                     .first_margin = first_margin,
                     .containers = containers,
                     .inks = inks};

    md_parse(text, (MD_SIZE)length, &parser, &writer);
    g_array_unref(writer.text);
}
