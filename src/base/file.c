#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"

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

/* What is not UTF-16 after all stays as it is, for the caller's check of UTF-8 to find. */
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

/* `path` may be a descriptor's entry in /proc. Only root can keep another's file theirs. */
static void keep_attributes(const char *path, const struct stat *old)
{
    if (!old)
        return;
    if (geteuid() == 0 && chown(path, old->st_uid, old->st_gid) != 0)
        g_debug("this file system has no owners");
    chmod(path, old->st_mode & ACCESSPERMS);
}

static bool link_as(const char *unnamed, const char *path)
{
    return linkat(AT_FDCWD, unnamed, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* Linux cannot link over a file, so the new one is linked under another name and then renamed. */
static bool link_over(const char *unnamed, const char *folder, const char *path)
{
    g_autofree char *interim = g_strdup_printf("%s/.covey-%08x", folder, g_random_int());

    if (!link_as(unnamed, interim))
        return false;
    if (rename(interim, path) == 0)
        return true;
    unlink(interim);
    return false;
}

bool cv_file_replace(const char *path, const char *name, const char *content, size_t length,
                     const struct stat *old, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int mode = old ? (int)(old->st_mode & ACCESSPERMS) : DEFFILEMODE;
    int descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);

    if (descriptor >= 0) {
        g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", descriptor);
        g_autoptr(FILE) stream = fdopen(descriptor, "w");

        keep_attributes(unnamed, old);
        if (fwrite(content, 1, length, stream) < length || fflush(stream) != 0 ||
            fsync(descriptor) != 0)
            return cv_fail_errno(error, "write", name);
        if (link_as(unnamed, path) || link_over(unnamed, folder, path))
            return true;
    }
    /* Some file systems, such as NFS and FAT, have no files without a name. */
    if (!g_file_set_contents_full(path, content, (gssize)length, G_FILE_SET_CONTENTS_CONSISTENT,
                                  mode, error))
        return false;
    keep_attributes(path, old);
    return true;
}
