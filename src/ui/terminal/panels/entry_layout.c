#include "ui/terminal/panels/entry_layout.h"

#include "base/text.h"
#include "ui/terminal/panels/call_text.h"
#include "ui/terminal/text/markdown.h"

enum {
    BRIEF_MESSAGE_LINES = 12,
    BRIEF_DIFF_LINES = 10,
};

/* Keeps `count` lines from `start` on, and hides the rest unless that is only one line. */
static void abridge(CvPage *page, int start, int count, const char *margin)
{
    int hidden = cv_page_height(page) - start - count;

    if (hidden <= 1)
        return;
    g_ptr_array_set_size(page->lines, start + count);
    cv_line_add_format(cv_page_add_line(page, CV_INK_FAINT, margin), CV_INK_FAINT,
                       "… %d more lines (Ctrl+O)", hidden);
}

static void add_behind_bar(CvPage *page, const char *bar, CvInk ink, const char *text)
{
    g_autoptr(CvLine) margin = cv_line_new(CV_INK_FAINT, bar);
    g_autoptr(CvLine) content = cv_line_new(ink, text);

    cv_page_wrap(page, margin, margin, content);
}

static void add_one_line(CvPage *page, const char *margin, CvInk ink, const char *text)
{
    g_autofree char *flat = cv_text_one_line(text, (size_t)page->width);
    CvLine *line = cv_page_add_line(page, CV_INK_FAINT, margin);

    cv_line_add(line, ink, flat);
    cv_line_cut(line, page->width);
}

static void add_call_heading(CvPage *page, const CvEntry *entry)
{
    CvLine *line = cv_page_add_line(page, CV_INK_PLAIN, NULL);

    if (!entry->call.result)
        cv_line_add(line, CV_INK_ACCENT, CV_SPINNER_PLACE " ");
    else if (entry->call.is_error)
        cv_line_add(line, CV_INK_BAD, "✗ ");
    else
        cv_line_add(line, CV_INK_GOOD, "✓ ");
    cv_line_add(line, CV_INK_PLAIN, entry->call.tool);
    cv_line_add_format(line, CV_INK_FAINT, " %s", entry->text->str);
    cv_line_cut(line, page->width);
}

static void add_call(CvPage *page, const CvEntry *entry, bool is_expanded)
{
    const char *result = entry->call.result;

    add_call_heading(page, entry);

    int start = cv_page_height(page);

    if (is_expanded) {
        cv_call_text_lay_out(page, "  ", entry->call.details, CV_CALL_WHOLE);
        if (!cv_text_is_blank(result))
            add_behind_bar(page, "  ▏ ", entry->call.is_error ? CV_INK_BAD : CV_INK_FAINT, result);
    } else if (entry->call.is_error) {
        add_one_line(page, "  ", CV_INK_BAD, result);
    } else if (result && cv_call_text_is_edit(entry->call.tool)) {
        cv_call_text_lay_out(page, "  ", entry->call.details, CV_CALL_DIFF);
        abridge(page, start, BRIEF_DIFF_LINES, "  ");
    }
}

static void add_content(CvPage *page, const CvEntry *entry, bool is_expanded)
{
    const char *text = entry->text->str;
    int start = cv_page_height(page);

    switch (entry->kind) {
    case CV_ENTRY_USER:
        cv_page_add_labelled(page, CV_INK_ACCENT | CV_INK_BOLD, "> ", CV_INK_BOLD, text);
        if (!is_expanded)
            abridge(page, start, BRIEF_MESSAGE_LINES, "  ");
        break;
    case CV_ENTRY_REPLY:
        cv_markdown_lay_out(page, text, entry->text->len);
        break;
    case CV_ENTRY_THOUGHT:
        if (is_expanded)
            add_behind_bar(page, "▏ ", CV_INK_FAINT | CV_INK_ITALIC, text);
        else
            add_one_line(page, "▸ thinking: ", CV_INK_FAINT | CV_INK_ITALIC, text);
        break;
    case CV_ENTRY_CALL:
        add_call(page, entry, is_expanded);
        break;
    case CV_ENTRY_NOTE:
        cv_page_add_labelled(page, entry->ink, entry->ink == CV_INK_FAINT ? "· " : "! ", entry->ink,
                             text);
        break;
    }
}

static bool is_compact(const CvEntry *entry)
{
    return entry->kind == CV_ENTRY_CALL || entry->kind == CV_ENTRY_NOTE;
}

CvPage *cv_entry_lay_out(const CvLog *log, size_t number, int width, bool is_expanded)
{
    const CvEntry *entry = cv_log_entry(log, number);
    const CvEntry *previous = cv_log_entry(log, number - 1);
    CvPage *page = cv_page_new(width);

    if (!previous && number > 0)
        cv_page_add_text(page, CV_INK_FAINT, "… earlier output is no longer shown");
    if (entry->kind != CV_ENTRY_CALL && cv_text_is_blank(entry->text->str))
        return page;
    if (previous && !entry->is_joined && !(is_compact(previous) && is_compact(entry)))
        cv_page_add_line(page, CV_INK_PLAIN, NULL);
    add_content(page, entry, is_expanded);
    return page;
}
