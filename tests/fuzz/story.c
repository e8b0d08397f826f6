#include "story.h"

#include <string.h>

#include "checks.h"

enum {
    MAX_PIECE_BYTES = 17
};

void cv_fuzz_assert_cuts_do_not_matter(CvFuzzReadFn read, const GString *input, const void *variant)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    g_autoptr(GString) cut = g_string_new(NULL);

    read(input, input->len, variant, whole);
    read(input, 1 + input->len % MAX_PIECE_BYTES, variant, cut);
    /* The first shows a difference readably, and the second sees past a NUL. */
    g_assert_cmpstr(whole->str, ==, cut->str);
    g_assert_cmpmem(whole->str, whole->len, cut->str, cut->len);
}

void cv_fuzz_tell(GString *story, const char *text)
{
    cv_fuzz_assert_text(text);
    g_string_append_printf(story, "%s\n", text ? text : "-");
}

void cv_fuzz_tell_masked(GString *story, const char *text)
{
    g_assert_true(!text || !strstr(text, CV_FUZZ_SECRET));
    cv_fuzz_tell(story, text);
}

const CvSecrets *cv_fuzz_secrets(void)
{
    static CvSecrets *made;

    if (!made) {
        made = cv_secrets_new();
        cv_secrets_add(made, CV_FUZZ_SECRET);
    }
    return made;
}
