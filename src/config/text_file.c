#include "config/text_file.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

enum {
    MAX_FILE_BYTES = 1024 * 1024
};

char *cv_text_file_decode(GString *content, const char *name, GError **error)
{
    const char *end = NULL;

    cv_file_apply_byte_order_mark(content);
    if (!g_utf8_validate_len(content->str, content->len, &end)) {
        cv_fail(error, "cannot read %s: line %d is not UTF-8; save the file as UTF-8 text", name,
                cv_text_line_number(content->str, end));
        return NULL;
    }

    g_autoptr(GRegex) ending = g_regex_new("\\r\\n?", G_REGEX_RAW, 0, NULL);

    return g_regex_replace_literal(ending, content->str, -1, 0, "\n", 0, NULL);
}

char *cv_text_file_read(const char *path, GError **error)
{
    /* Opening a pipe would wait for ever. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        cv_fail(error, "cannot read %s: it is not a file", path);
        return NULL;
    }

    g_autoptr(GString) content = cv_file_read(path, MAX_FILE_BYTES, error);

    return content ? cv_text_file_decode(content, path, error) : NULL;
}
