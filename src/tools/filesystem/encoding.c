#include "tools/filesystem/encoding.h"

#include <string.h>

static const CvEncoding plain = {"", NULL};

static const CvEncoding marked[] = {
    {"\xEF\xBB\xBF", NULL},
    {"\xFF\xFE", "UTF-16LE"},
    {"\xFE\xFF", "UTF-16BE"},
};

const CvEncoding *cv_encoding_of(const GString *bytes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(marked); i++) {
        if (g_str_has_prefix(bytes->str, marked[i].mark))
            return &marked[i];
    }
    return &plain;
}

static bool convert(GString *bytes, const char *to, const char *from)
{
    gsize read = 0;
    gsize length = 0;
    g_autofree char *converted =
        g_convert(bytes->str, (gssize)bytes->len, to, from, &read, &length, NULL);

    if (!converted || read < bytes->len)
        return false;
    g_string_append_len(g_string_truncate(bytes, 0), converted, (gssize)length);
    return true;
}

const CvEncoding *cv_encoding_decode(GString *bytes)
{
    const CvEncoding *encoding = cv_encoding_of(bytes);

    g_string_erase(bytes, 0, (gssize)strlen(encoding->mark));
    if (!encoding->charset || convert(bytes, "UTF-8", encoding->charset))
        return encoding;
    g_string_prepend(bytes, encoding->mark);
    return &plain;
}

void cv_encoding_encode(const CvEncoding *encoding, GString *text)
{
    if (encoding->charset)
        convert(text, encoding->charset, "UTF-8");
    g_string_prepend(text, encoding->mark);
}

/* Returns an owned table from each line of `text` to a queue of its endings, one for each time that
 * it occurs. Adds the number of CRLF lines minus that of LF lines to `lead`. */
static GHashTable *index_endings(const char *text, ssize_t *lead)
{
    GHashTable *endings =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);

    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        bool is_crlf = end > text && end[-1] == '\r';
        g_autofree char *line = g_strndup(text, (size_t)(end - text) - is_crlf);
        GQueue *queue = g_hash_table_lookup(endings, line);

        if (!queue) {
            queue = g_queue_new();
            g_hash_table_insert(endings, g_steal_pointer(&line), queue);
        }
        g_queue_push_tail(queue, (void *)(is_crlf ? "\r\n" : "\n"));
        *lead += is_crlf ? 1 : -1;
    }
    return endings;
}

bool cv_encoding_keep_line_endings(GString *text, const GString *old)
{
    if (!strstr(old->str, "\r\n"))
        return false;

    ssize_t lead = 0;
    g_autoptr(GHashTable) endings = index_endings(old->str, &lead);
    size_t length = text->len;
    g_autofree char *written = g_strdup(text->str);
    char *line = written;

    g_string_truncate(text, 0);
    for (char *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';

        GQueue *queue = g_hash_table_lookup(endings, line);
        const char *ending = queue ? g_queue_pop_head(queue) : NULL;

        if (!ending)
            ending = lead >= 0 && !g_str_has_suffix(line, "\r") ? "\r\n" : "\n";
        g_string_append(g_string_append(text, line), ending);
    }
    return g_string_append(text, line)->len != length;
}
