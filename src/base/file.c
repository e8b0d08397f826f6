#include "base/file.h"

#include "base/error.h"
#include "base/text.h"

GString *cv_file_read_stream(FILE *stream, const char *name, size_t max_bytes, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    char chunk[16 * 1024];

    while (content->len <= max_bytes && !feof(stream) && !ferror(stream))
        g_string_append_len(content, chunk, (gssize)fread(chunk, 1, sizeof chunk, stream));
    if (ferror(stream)) {
        cv_fail_errno(error, "read", name);
        return NULL;
    }
    if (content->len > max_bytes) {
        cv_fail(error, "cannot read %s: it is larger than %zu MiB", name, max_bytes >> 20);
        return NULL;
    }
    return g_steal_pointer(&content);
}

void cv_file_drop_byte_order_mark(GString *content)
{
    if (g_str_has_prefix(content->str, "\xEF\xBB\xBF"))
        g_string_erase(content, 0, 3);
}

/* Content that is not valid UTF-16 is left unchanged, for the caller's UTF-8 check to catch. */
static void convert_from_utf16(GString *content)
{
    gsize length = 0;
    g_autofree char *converted =
        g_convert(content->str, (gssize)content->len, "UTF-8", "UTF-16", NULL, &length, NULL);

    if (converted)
        g_string_append_len(g_string_truncate(content, 0), converted, (gssize)length);
}

void cv_file_apply_byte_order_mark(GString *content)
{
    if (g_str_has_prefix(content->str, "\xFF\xFE") || g_str_has_prefix(content->str, "\xFE\xFF"))
        convert_from_utf16(content);
    cv_file_drop_byte_order_mark(content);
}

GString *cv_file_read(const char *path, size_t max_bytes, GError **error)
{
    g_autoptr(FILE) stream = fopen(path, "re");

    if (!stream) {
        cv_fail_errno(error, "read", path);
        return NULL;
    }
    return cv_file_read_stream(stream, path, max_bytes, error);
}

GPtrArray *cv_file_list(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, cv_text_compare_items);
    return paths;
}
