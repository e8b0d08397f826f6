#include "tools/web/html.h"

#include <glib.h>
#include <string.h>

#include "tools/web/url.h"

enum {
    /* Below this depth only the text is kept, which needs no recursion. */
    MAX_DEPTH = 200,
    /* The most columns that one cell spans, by the HTML standard. */
    MAX_SPAN = 1000,
    /* Less text than this may be only what a page shows while its scripts load. */
    SHORTEST_CONTENT_BYTES = 100,
};

/* Each value is a number of line breaks. */
typedef enum {
    NEW_LINE = 1,
    BLANK_LINE = 2,
} Spacing;

typedef struct {
    const char *url;
    bool as_markdown;
    int depth;
} Page;

static void render(Page *page, const GumboNode *node, GString *out);

static const char scripts_note[] = "[The page has scripts and next to no text. Its content "
                                   "probably needs JavaScript, which fetch does not run.]";

static const char *const unseen_tags[] = {"head",  "iframe", "noscript", "script", "select",
                                          "style", "svg",    "template", NULL};
static const char *const line_tags[] = {"dd", "div", "dt", "figcaption", "summary", NULL};
static const char *const block_tags[] = {"address", "article",  "aside",  "caption", "details",
                                         "dl",      "fieldset", "figure", "footer",  "form",
                                         "header",  "main",     "nav",    "p",       "section",
                                         "td",      "th",       "tr",     NULL};
static const char *const heading_tags[] = {"h1", "h2", "h3", "h4", "h5", "h6", NULL};
static const char *const struck_tags[] = {"del", "s", "strike", NULL};
static const char *const formula_tags[] = {"annotation", "mfrac",      "mover", "mroot",  "msqrt",
                                           "msub",       "msubsup",    "msup",  "mtable", "mtr",
                                           "munder",     "munderover", NULL};
static const char *const code_tags[] = {"code", "kbd", "samp", "tt", NULL};

static bool is_text(const GumboNode *node)
{
    return node->type == GUMBO_NODE_TEXT || node->type == GUMBO_NODE_WHITESPACE ||
           node->type == GUMBO_NODE_CDATA;
}

static const char *tag_of(const GumboNode *node)
{
    return node->type == GUMBO_NODE_ELEMENT ? gumbo_normalized_tagname(node->v.element.tag) : "";
}

static bool has_tag(const GumboNode *node, GumboTag tag)
{
    return node->type == GUMBO_NODE_ELEMENT && node->v.element.tag == tag;
}

/* Returns NULL past the last child. */
static const GumboNode *child_at(const GumboNode *node, size_t index)
{
    if (node->type != GUMBO_NODE_ELEMENT || index >= node->v.element.children.length)
        return NULL;
    return node->v.element.children.data[index];
}

/* The node after `node` in document order that is still inside `top`, or NULL. */
static const GumboNode *next_inside(const GumboNode *top, const GumboNode *node, bool descends)
{
    const GumboNode *next = descends ? child_at(node, 0) : NULL;

    for (; !next && node != top; node = node->parent)
        next = child_at(node->parent, node->index_within_parent + 1);
    return next;
}

static const GumboNode *find_inside(const GumboNode *top, GumboTag tag)
{
    const GumboNode *node = next_inside(top, top, true);

    while (node && !has_tag(node, tag))
        node = next_inside(top, node, true);
    return node;
}

static const char *attribute(const GumboNode *node, const char *name)
{
    const GumboAttribute *found = gumbo_get_attribute(&node->v.element.attributes, name);

    return found ? found->value : NULL;
}

static bool is_seen(const GumboNode *node)
{
    return node->type == GUMBO_NODE_ELEMENT && !g_strv_contains(unseen_tags, tag_of(node)) &&
           !attribute(node, "hidden");
}

/* Returns the mark for a super- or subscript, or NULL. Without it, 10^6 would read as 106. */
static const char *raising_mark(const GumboNode *node)
{
    if (has_tag(node, GUMBO_TAG_SUP))
        return "^";
    return has_tag(node, GUMBO_TAG_SUB) ? "_" : NULL;
}

static char *raw_text(const GumboNode *top)
{
    GString *text = g_string_new(NULL);
    const GumboNode *after_raised = NULL;
    bool is_raised = false;

    for (const GumboNode *node = top; node;) {
        if (is_text(node)) {
            g_string_append(text, node->v.text.text);
        } else if (has_tag(node, GUMBO_TAG_BR)) {
            g_string_append_c(text, '\n');
        } else if (raising_mark(node) && !is_raised) {
            g_string_append_printf(text, "%s{", raising_mark(node));
            after_raised = next_inside(top, node, false);
            is_raised = true;
        }
        node = next_inside(top, node, is_seen(node));
        if (is_raised && node == after_raised) {
            g_string_append_c(text, '}');
            is_raised = false;
        }
    }
    return g_string_free(text, FALSE);
}

static bool ends_in_space(const GString *out)
{
    return out->len > 0 && g_ascii_isspace(out->str[out->len - 1]);
}

static void append_words(GString *out, const char *text)
{
    for (; *text; text++) {
        if (!g_ascii_isspace(*text))
            g_string_append_c(out, *text);
        else if (!ends_in_space(out))
            g_string_append_c(out, ' ');
    }
}

/* Ends the text in `spacing`, or in the blank line that is there already. */
static void break_lines(GString *out, Spacing spacing)
{
    int present = 0;

    while (ends_in_space(out)) {
        present += out->str[out->len - 1] == '\n';
        g_string_truncate(out, out->len - 1);
    }
    g_string_append(out, spacing == BLANK_LINE || present >= BLANK_LINE ? "\n\n" : "\n");
}

static void append_block(GString *out, const char *marker, const char *text)
{
    if (!*text)
        return;
    break_lines(out, BLANK_LINE);
    g_string_append(out, marker);
    g_string_append(out, text);
    break_lines(out, BLANK_LINE);
}

static void render_children(Page *page, const GumboNode *node, GString *out)
{
    for (size_t i = 0; child_at(node, i); i++)
        render(page, child_at(node, i), out);
}

static char *inner(Page *page, const GumboNode *node)
{
    GString *text = g_string_new(NULL);

    render_children(page, node, text);
    return g_string_free(text, FALSE);
}

static char *one_line(const char *text)
{
    GString *line = g_string_new(NULL);

    append_words(line, text);
    return g_strstrip(g_string_free(line, FALSE));
}

static char *inner_line(Page *page, const GumboNode *node)
{
    g_autofree char *text = inner(page, node);

    return one_line(text);
}

static char *replace(const char *text, const char *old_part, const char *new_part)
{
    g_auto(GStrv) pieces = g_strsplit(text, old_part, -1);

    return g_strjoinv(new_part, pieces);
}

/* Markdown's marks must touch the words, so the space around them moves outside. */
static void append_marked(GString *out, const char *opening, const char *text, const char *closing)
{
    g_autofree char *words = one_line(text);

    append_words(out, g_ascii_isspace(text[0]) ? " " : "");
    if (!*words)
        return;
    g_string_append_printf(out, "%s%s%s", opening, words, closing);
    append_words(out, g_ascii_isspace(text[strlen(text) - 1]) ? " " : "");
}

static void render_marked(Page *page, const GumboNode *node, const char *mark, GString *out)
{
    g_autofree char *text = inner(page, node);

    append_marked(out, mark, text, mark);
}

/* The braces are left out only around digits that no other text directly follows. */
static void render_raised(Page *page, const GumboNode *node, const char *mark, GString *out)
{
    g_autofree char *text = inner(page, node);
    const GumboNode *next = child_at(node->parent, node->index_within_parent + 1);
    bool is_followed = next && (!is_text(next) || g_ascii_isalnum(*next->v.text.text));
    bool is_bare = !is_followed && text[strspn(text, "0123456789")] == '\0';
    g_autofree char *opening = g_strconcat(mark, is_bare ? "" : "{", NULL);

    append_marked(out, opening, text, is_bare ? "" : "}");
}

/* A MathML element whose meaning lies in its layout is written as a call, such as mfrac(1, 2). */
static void render_math(Page *page, const GumboNode *node, GString *out)
{
    GumboStringPiece tag = node->v.element.original_tag;
    const char *separator = "";

    gumbo_tag_from_original_text(&tag);

    g_autofree char *name = g_strndup(tag.data, tag.length);

    if (!name || !g_strv_contains(formula_tags, name)) {
        render_children(page, node, out);
        return;
    }
    append_words(out, " ");
    g_string_append_printf(out, "%s(", name);
    for (size_t i = 0; child_at(node, i); i++) {
        bool is_operand = is_seen(child_at(node, i)) && strcmp(name, "msqrt") != 0;

        g_string_append(out, is_operand ? separator : "");
        render(page, child_at(node, i), out);
        separator = is_operand ? ", " : separator;
    }
    g_string_append_c(out, ')');
}

/* Returns the owned "](URL)", or NULL for a place on this page or off the web. */
static char *link_ending(const Page *page, const char *reference)
{
    if (!reference || !reference[0] || reference[0] == '#')
        return NULL;

    g_autoptr(CvUrl) url = cv_url_parse(reference, page->url, NULL);

    return url ? g_strconcat("](", url->text, ")", NULL) : NULL;
}

static void render_link(Page *page, const GumboNode *node, GString *out)
{
    g_autofree char *ending = link_ending(page, attribute(node, "href"));
    g_autofree char *text = inner(page, node);

    append_marked(out, ending ? "[" : "", text, ending ? ending : "");
}

static void render_image(const Page *page, const GumboNode *node, GString *out)
{
    g_autofree char *ending = page->as_markdown ? link_ending(page, attribute(node, "src")) : NULL;
    const char *alternative = attribute(node, "alt");

    append_marked(out, ending ? "![" : "", alternative ? alternative : "", ending ? ending : "");
}

/* Returns an owned run of at least `least` backticks that `code` does not hold. */
static char *fence_for(const char *code, size_t least)
{
    for (const char *run = strchr(code, '`'); run; run = strchr(run + strspn(run, "`"), '`'))
        least = MAX(least, strspn(run, "`") + 1);
    return g_strnfill(least, '`');
}

static void render_code(const GumboNode *node, GString *out)
{
    g_autofree char *code = raw_text(node);
    g_autofree char *fence = fence_for(code, 1);
    g_autofree char *opening = g_strconcat(fence, fence[1] ? " " : "", NULL);
    g_autofree char *closing = g_strreverse(g_strdup(opening));

    append_marked(out, opening, code, closing);
}

static void render_preformatted(const Page *page, const GumboNode *node, GString *out)
{
    g_autofree char *code = g_strchomp(raw_text(node));
    g_autofree char *fence = fence_for(code, 3);
    const GumboNode *marked = find_inside(node, GUMBO_TAG_CODE);
    const char *classes = attribute(marked ? marked : node, "class");
    const char *named = classes ? strstr(classes, "language-") : NULL;
    const char *language = named ? named + strlen("language-") : "";
    g_autofree char *fenced = g_strdup_printf("%s%.*s\n%s\n%s", fence, (int)strcspn(language, " "),
                                              language, code, fence);

    append_block(out, "", page->as_markdown ? fenced : code);
}

static void render_heading(Page *page, const GumboNode *node, GString *out)
{
    int level = tag_of(node)[1] - '0';
    g_autofree char *marker = g_strdup_printf("%.*s ", level, "######");
    g_autofree char *text = inner_line(page, node);

    append_block(out, page->as_markdown ? marker : "", text);
}

static void render_quotation(Page *page, const GumboNode *node, GString *out)
{
    g_autofree char *text = g_strstrip(inner(page, node));
    g_autofree char *quoted = replace(text, "\n", "\n> ");

    append_block(out, "> ", quoted);
}

static void render_item(Page *page, const GumboNode *node, const char *marker, GString *out)
{
    g_autofree char *text = g_strstrip(inner(page, node));
    g_autofree char *indentation = g_strdup_printf("\n%*s", (int)strlen(marker), "");
    g_autofree char *indented = replace(text, "\n", indentation);

    if (!*text)
        return;
    break_lines(out, NEW_LINE);
    g_string_append_printf(out, "%s%s\n", marker, indented);
}

static gint64 number_in(const GumboNode *node, const char *name, gint64 otherwise)
{
    const char *written = attribute(node, name);
    gint64 number = otherwise;

    if (written)
        g_ascii_string_to_signed(written, 10, G_MININT, G_MAXINT, &number, NULL);
    return number;
}

static gint64 count_items(const GumboNode *list)
{
    gint64 count = 0;

    for (size_t i = 0; child_at(list, i); i++)
        count += has_tag(child_at(list, i), GUMBO_TAG_LI);
    return count;
}

static void render_list(Page *page, const GumboNode *node, GString *out)
{
    int step = attribute(node, "reversed") ? -1 : 1;
    gint64 number = number_in(node, "start", step < 0 ? count_items(node) : 1) - step;
    Spacing spacing = has_tag(node->parent, GUMBO_TAG_LI) ? NEW_LINE : BLANK_LINE;

    break_lines(out, spacing);
    for (size_t i = 0; child_at(node, i); i++) {
        const GumboNode *item = child_at(node, i);

        if (!has_tag(item, GUMBO_TAG_LI) || !is_seen(item)) {
            render(page, item, out);
            continue;
        }
        number = number_in(item, "value", number + step);

        g_autofree char *numbered = g_strdup_printf("%" G_GINT64_FORMAT ". ", number);

        render_item(page, item, has_tag(node, GUMBO_TAG_OL) ? numbered : "- ", out);
    }
    break_lines(out, spacing);
}

/* A cell that spans columns or rows is repeated in each of them. */
typedef struct {
    char *text;
    guint64 rows; /* that it still has to fill */
} Cell;

static void clear_cell(void *cell)
{
    g_free(((Cell *)cell)->text);
}

/* A `rowspan` of 0 reaches to the end of its group of rows. */
static guint64 span_of(const GumboNode *cell, const char *name, guint64 for_zero)
{
    const char *written = attribute(cell, name);
    guint64 span = written && g_ascii_isdigit(*written) ? g_ascii_strtoull(written, NULL, 10) : 1;

    return span > 0 ? span : for_zero;
}

/* Puts the row's own cells in the columns that no cell from above fills. */
static void place_cells(Page *page, const GumboNode *row, GArray *cells)
{
    guint column = 0;

    for (size_t i = 0; child_at(row, i); i++) {
        const GumboNode *node = child_at(row, i);

        if (!is_seen(node))
            continue;

        g_autofree char *text = inner_line(page, node);

        for (guint64 left = MIN(span_of(node, "colspan", 1), MAX_SPAN); left > 0; column++) {
            g_array_set_size(cells, MAX(cells->len, column + 1));

            Cell *cell = &g_array_index(cells, Cell, column);

            if (cell->rows > 0)
                continue;
            g_free(cell->text);
            *cell = (Cell){g_strdup(text), span_of(node, "rowspan", G_MAXUINT64)};
            left--;
        }
    }
}

static void render_row(const Page *page, GArray *cells, GString *out)
{
    for (guint i = 0; i < cells->len; i++) {
        Cell *cell = &g_array_index(cells, Cell, i);
        const char *text = cell->rows > 0 ? cell->text : "";
        g_autofree char *escaped = replace(text, "|", "\\|");

        if (page->as_markdown)
            g_string_append_printf(out, "%s %s |", i ? "" : "|", escaped);
        else
            g_string_append_printf(out, "%s%s", i ? "\t" : "", text);
        cell->rows -= cell->rows > 0;
    }
    g_string_append_c(out, '\n');
}

static void render_table(Page *page, const GumboNode *table, GString *out)
{
    bool needs_rule = page->as_markdown;
    g_autoptr(GArray) cells = g_array_new(FALSE, TRUE, sizeof(Cell));

    g_array_set_clear_func(cells, clear_cell);
    break_lines(out, BLANK_LINE);
    for (const GumboNode *node = table; node;) {
        bool is_whole = has_tag(node, GUMBO_TAG_TR) || has_tag(node, GUMBO_TAG_CAPTION);

        if (node->parent == table)
            g_array_set_size(cells, 0); /* no cell reaches into the next group of rows */
        if (has_tag(node, GUMBO_TAG_CAPTION))
            render(page, node, out);
        if (has_tag(node, GUMBO_TAG_TR) && is_seen(node)) {
            place_cells(page, node, cells);
            render_row(page, cells, out);
            for (guint i = 0; needs_rule && i < cells->len; i++)
                g_string_append(out, i + 1 < cells->len ? "|---" : "|---|\n");
            needs_rule = false;
        }
        node = next_inside(table, node, !is_whole);
    }
    break_lines(out, BLANK_LINE);
}

/* A table around tables or code is only layout, and its cells cannot be put on one line. */
static bool holds_data(const GumboNode *table)
{
    return !find_inside(table, GUMBO_TAG_TABLE) && !find_inside(table, GUMBO_TAG_PRE);
}

/* Returns false for an element that has no mark of its own. */
static bool render_markup(Page *page, const GumboNode *node, GString *out)
{
    if (has_tag(node, GUMBO_TAG_A))
        render_link(page, node, out);
    else if (has_tag(node, GUMBO_TAG_B) || has_tag(node, GUMBO_TAG_STRONG))
        render_marked(page, node, "**", out);
    else if (has_tag(node, GUMBO_TAG_I) || has_tag(node, GUMBO_TAG_EM))
        render_marked(page, node, "*", out);
    else if (g_strv_contains(code_tags, tag_of(node)))
        render_code(node, out);
    else
        return false;
    return true;
}

static void render_apart(Page *page, const GumboNode *node, Spacing spacing, GString *out)
{
    break_lines(out, spacing);
    render_children(page, node, out);
    break_lines(out, spacing);
}

static void render_element(Page *page, const GumboNode *node, GString *out)
{
    if (g_strv_contains(heading_tags, tag_of(node)))
        render_heading(page, node, out);
    else if (g_strv_contains(block_tags, tag_of(node)))
        render_apart(page, node, BLANK_LINE, out);
    else if (g_strv_contains(line_tags, tag_of(node)))
        render_apart(page, node, NEW_LINE, out);
    else if (has_tag(node, GUMBO_TAG_UL) || has_tag(node, GUMBO_TAG_OL))
        render_list(page, node, out);
    else if (has_tag(node, GUMBO_TAG_LI))
        render_item(page, node, "- ", out);
    else if (has_tag(node, GUMBO_TAG_TABLE) && holds_data(node))
        render_table(page, node, out);
    else if (has_tag(node, GUMBO_TAG_PRE))
        render_preformatted(page, node, out);
    else if (has_tag(node, GUMBO_TAG_BLOCKQUOTE))
        render_quotation(page, node, out);
    else if (has_tag(node, GUMBO_TAG_IMG))
        render_image(page, node, out);
    else if (raising_mark(node))
        render_raised(page, node, raising_mark(node), out);
    else if (node->v.element.tag_namespace == GUMBO_NAMESPACE_MATHML)
        render_math(page, node, out);
    else if (g_strv_contains(struck_tags, tag_of(node))) /* keep old prices marked as such */
        render_marked(page, node, "~~", out);
    else if (has_tag(node, GUMBO_TAG_HR))
        append_block(out, "", "---");
    else if (has_tag(node, GUMBO_TAG_BR))
        break_lines(out, NEW_LINE);
    else if (!page->as_markdown || !render_markup(page, node, out))
        render_children(page, node, out);
}

static void render(Page *page, const GumboNode *node, GString *out)
{
    if (is_text(node) || page->depth == MAX_DEPTH) {
        g_autofree char *text = raw_text(node);

        append_words(out, text);
    } else if (is_seen(node)) {
        page->depth++;
        render_element(page, node, out);
        page->depth--;
    }
}

/* Returns the owned reference to the page that a frame shows or a refresh goes to, or NULL. */
static char *find_other_page(const GumboNode *node)
{
    if (has_tag(node, GUMBO_TAG_FRAME) || has_tag(node, GUMBO_TAG_IFRAME))
        return g_strdup(attribute(node, "src"));

    const char *header = has_tag(node, GUMBO_TAG_META) ? attribute(node, "http-equiv") : NULL;
    bool is_refresh = header && g_ascii_strcasecmp(header, "refresh") == 0;
    const char *content = is_refresh ? attribute(node, "content") : NULL;
    const char *target = content ? strchr(content, '=') : NULL;

    return target ? g_strstrip(g_strdelimit(g_strdup(target + 1), "'\"", ' ')) : NULL;
}

/* Returns an owned note on where the content of a nearly empty page is, or NULL. */
static char *explain_lack(const Page *page, const GumboNode *root)
{
    g_autoptr(GString) others = g_string_new(NULL);
    bool has_scripts = find_inside(root, GUMBO_TAG_SCRIPT) != NULL;

    for (const GumboNode *node = root; node; node = next_inside(root, node, true)) {
        g_autofree char *reference = find_other_page(node);
        g_autoptr(CvUrl) url = reference ? cv_url_parse(reference, page->url, NULL) : NULL;

        if (url)
            g_string_append_printf(others, " %s", url->text);
    }
    if (others->len == 0)
        return g_strdup(has_scripts ? scripts_note : NULL);
    return g_strdup_printf("%s[The page shows or goes on to:%s]", has_scripts ? scripts_note : "",
                           others->str);
}

char *cv_html_render(const GumboNode *root, const char *url, bool as_markdown)
{
    const GumboNode *base = find_inside(root, GUMBO_TAG_BASE);
    const char *reference = base ? attribute(base, "href") : NULL;
    g_autoptr(CvUrl) base_url = reference ? cv_url_parse(reference, url, NULL) : NULL;
    Page page = {.url = base_url ? base_url->text : url, .as_markdown = as_markdown};
    g_autofree char *text = g_strstrip(inner(&page, root));
    g_autofree char *note =
        strlen(text) < SHORTEST_CONTENT_BYTES ? explain_lack(&page, root) : NULL;

    return g_strconcat(text, *text && note ? "\n\n" : "", note, NULL);
}
