/* What the terminal UI reads: the Markdown of replies, and keys. */
#include <string.h>

#include "checks.h"
#include "targets.h"
#include "ui/terminal/text/markdown.h"
#include "ui/terminal/tty/input_decoder.h"

static void on_input(const CvInputEvent *input, void *user G_GNUC_UNUSED)
{
    cv_fuzz_assert_text(input->text);
}

/* The input is also taken as keys, which are the other bytes that a terminal UI must read. */
void cv_fuzz_markdown(const GString *input)
{
    g_autoptr(CvPage) page = cv_page_new(1 + (int)(input->len % 90));
    g_autofree char *text = g_utf8_make_valid(input->str, -1);
    CvInputDecoder *keys = cv_input_decoder_new(on_input, NULL);
    CvLog log;

    cv_markdown_lay_out(page, input->str, input->len);
    cv_fuzz_assert_page_is_harmless(page);

    /* Repeated until it is long enough to be split. */
    cv_log_init(&log, G_MAXINT);
    for (int count = 0; *text && count < 4; count++)
        cv_log_stream(&log, CV_ENTRY_REPLY, text, strlen(text));
    if (cv_log_end(&log) > 1)
        cv_fuzz_assert_log_is_harmless(&log, 80);
    cv_log_clear(&log);

    cv_input_decoder_feed(keys, input->str, input->len);
    cv_input_decoder_give_up(keys);
    cv_input_decoder_free(keys);
}
