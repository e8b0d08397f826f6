/* The terminal UI's layout of text and Markdown, and its reader of keys. */
#include <locale.h>
#include <string.h>

#include "suite.h"
#include "ui/terminal/text/markdown.h"
#include "ui/terminal/tty/input_decoder.h"

static void test_markdown_fits_its_page_wherever_it_stops(void)
{
    static const char text[] =
        "# 제목\n\n> - **a** [link](http://a.example/long/address)\n"
        ">   1. nested &amp; `code`\n> -\n\n| 이름 | b |\n|--:|---|\n"
        "| a long cell that has to wrap | 🎉 |\n\n```diff\n-\told\n+new\n```\n"
        "- [x] done\n\n---\n";

    setlocale(LC_CTYPE, "C.UTF-8");
    for (int width = 16; width <= 48; width += 8) {
        for (size_t length = 1; length < sizeof text; length++) {
            g_autoptr(CvPage) page = cv_page_new(width);
            g_autofree char *start = g_memdup2(text, length);

            cv_markdown_lay_out(page, start, length);
            g_assert_true(length < strlen("# 제목") || cv_page_height(page) > 0);
            for (int line = 0; line < cv_page_height(page); line++)
                g_assert_cmpint(cv_line_width(cv_page_line(page, line)), <=, width);
        }
    }
}

static void assert_shows(const CvPage *page, const char *expected)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    for (int index = 0; index < cv_page_height(page); index++) {
        const CvLine *line = cv_page_line(page, index);

        for (guint i = 0; i < line->len; i++)
            g_string_append_unichar(shown, g_array_index(line, CvGlyph, i).character);
        g_string_append_c(shown, '\n');
    }
    g_assert_cmpstr(shown->str, ==, expected);
}

static void test_a_table_of_headings_alone_is_listed_if_it_is_too_wide(void)
{
    static const char text[] = "| Department | Supervisor | Telephone |\n|---|---|---|\n";
    g_autoptr(CvPage) page = cv_page_new(20);

    setlocale(LC_CTYPE, "C.UTF-8");
    cv_markdown_lay_out(page, text, strlen(text));
    assert_shows(page, "• Department\n  Supervisor\n  Telephone\n");
}

static void test_a_carriage_return_shows_unless_it_is_part_of_a_line_end(void)
{
    g_autoptr(CvPage) page = cv_page_new(20);

    cv_page_add_text(page, CV_INK_PLAIN, "a\rb\r\nc\r\r\nd\r");
    assert_shows(page, "a�b\nc�\nd�\n");
}

static void test_markdown_takes_any_line_end(void)
{
    static const char text[] = "a\r\nb\rc\r\n\r\n```\r\nd\r\ne\r\n```\r\n";
    g_autoptr(CvPage) page = cv_page_new(20);

    setlocale(LC_CTYPE, "C.UTF-8");
    cv_markdown_lay_out(page, text, strlen(text));
    assert_shows(page, "a\nb\nc\n\n▏ d\n▏ e\n");
}

static void note_input(const CvInputEvent *input, void *notes)
{
    g_string_append_printf(notes, "%X@%d,%d%s ", input->code, input->x, input->y,
                           input->text ? input->text : "");
}

static void test_input_is_the_same_however_its_bytes_are_split(void)
{
    static const char bytes[] = "한\033[1;5D\033[<0;12;3M\033[<0;12;3m\033[200~a\r\n\033[A\033[201~"
                                "\xff\033b\033[13;2u\033[[A\033[[B\033é\033한\033\xff\033\b";
    g_autoptr(GString) expected = g_string_new(NULL);

    note_input(&(CvInputEvent){.code = 0xD55C}, expected);
    note_input(&(CvInputEvent){.code = CV_INPUT_EVENT_ALT | CV_INPUT_EVENT_LEFT}, expected);
    note_input(&(CvInputEvent){.code = CV_INPUT_EVENT_CLICK, .x = 11, .y = 2}, expected);
    note_input(&(CvInputEvent){.code = CV_INPUT_EVENT_PASTE, .text = "a\n\033[A"}, expected);
    note_input(&(CvInputEvent){.code = CV_INPUT_EVENT_ALT | 'b'}, expected);
    note_input(&(CvInputEvent){.code = CV_INPUT_EVENT_NEWLINE}, expected);
    note_input(&(CvInputEvent){.code = CV_INPUT_EVENT_F1}, expected);
    note_input(&(CvInputEvent){.code = CV_INPUT_EVENT_ALT | 0xE9}, expected);
    note_input(&(CvInputEvent){.code = CV_INPUT_EVENT_ALT | 0xD55C}, expected);
    note_input(&(CvInputEvent){.code = CV_INPUT_EVENT_ALT | CV_INPUT_EVENT_BACKSPACE}, expected);
    for (size_t split = 0; split < sizeof bytes; split++) {
        g_autoptr(GString) notes = g_string_new(NULL);
        CvInputDecoder *reader = cv_input_decoder_new(note_input, notes);

        cv_input_decoder_feed(reader, bytes, split);
        g_assert_cmpuint(cv_input_decoder_feed(reader, bytes + split, strlen(bytes) - split), ==,
                         0);
        g_assert_cmpstr(notes->str, ==, expected->str);
        cv_input_decoder_free(reader);
    }
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(markdown_fits_its_page_wherever_it_stops),
        CV_TEST(a_table_of_headings_alone_is_listed_if_it_is_too_wide),
        CV_TEST(a_carriage_return_shows_unless_it_is_part_of_a_line_end),
        CV_TEST(markdown_takes_any_line_end),
        CV_TEST(input_is_the_same_however_its_bytes_are_split),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
