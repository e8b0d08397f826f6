#include "checks.h"

#include <glib/gstdio.h>
#include <string.h>

#include "base/text.h"
#include "ui/terminal/panels/entry_layout.h"
#include "view/event_json.h"

void cv_fuzz_write(const char *name, const char *bytes, size_t length)
{
    g_remove(name);
    g_assert_true(g_file_set_contents_full(name, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE,
                                           0600, NULL));
}

void cv_fuzz_assert_text(const char *text)
{
    g_assert_true(!text || g_utf8_validate(text, -1, NULL));
}

void cv_fuzz_assert_printable(const char *text)
{
    cv_fuzz_assert_text(text);
    for (const char *at = text; at && *at; at = g_utf8_next_char(at))
        g_assert_true(*at == '\n' || *at == '\t' || !cv_text_is_control(g_utf8_get_char(at)));
}

void cv_fuzz_assert_page_is_harmless(const CvPage *page)
{
    for (int row = 0; row < cv_page_height(page); row++) {
        const CvLine *line = cv_page_line(page, row);

        for (guint i = 0; i < line->len; i++) {
            gunichar character = g_array_index(line, CvGlyph, i).character;

            g_assert_true(character == '\t' || !cv_text_is_control(character));
        }
    }
}

void cv_fuzz_assert_log_is_harmless(const CvLog *log, int width)
{
    for (size_t number = log->first; number < cv_log_end(log); number++) {
        g_autoptr(CvPage) page = cv_entry_lay_out(log, number, width, number % 2);

        cv_fuzz_assert_page_is_harmless(page);
    }
}

void cv_fuzz_assert_json_lines(const CvEvent *event)
{
    g_autoptr(GString) out = g_string_new(NULL);

    cv_event_append_json(out, event);
    for (const char *line = out->str; *line; line = strchr(line, '\n') + 1) {
        g_autoptr(json_t) value = json_loadb(line, strcspn(line, "\n"), JSON_ALLOW_NUL, NULL);

        g_assert_true(json_is_object(value));
    }
}
