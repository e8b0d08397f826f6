#include "base/file_replace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "os/os.h"

typedef struct {
    FILE *stream;
    char *interim; /* its path until it is renamed */
    bool is_named; /* there is a file at `interim` */
} Draft;

static void clear_draft(Draft *draft)
{
    if (draft->is_named)
        unlink(draft->interim);
    g_clear_pointer(&draft->stream, fclose);
    g_free(draft->interim);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, clear_draft)

static bool open_draft(Draft *draft, const char *path, mode_t mode)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int descriptor = cv_os_unnamed_file(folder, mode);

    draft->interim = g_strdup_printf("%s/.covey-%08x", folder, g_random_int());
    /* Some file systems, such as NFS and FAT, have no files without a name. */
    if (descriptor < 0) {
        descriptor = open(draft->interim, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        draft->is_named = descriptor >= 0;
    }
    draft->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    return draft->stream != NULL;
}

/* A link cannot replace a file, so the draft is linked under another name and then renamed. */
static bool move_draft(Draft *draft, const char *path)
{
    int descriptor = fileno(draft->stream);

    if (!draft->is_named && cv_os_link_unnamed(descriptor, path))
        return true;
    if (!draft->is_named && !cv_os_link_unnamed(descriptor, draft->interim))
        return false;
    draft->is_named = rename(draft->interim, path) != 0;
    return !draft->is_named;
}

static bool copy_attributes(const char *path, const struct stat *old, int descriptor)
{
    return fchown(descriptor, old->st_uid, old->st_gid) == 0 &&
           cv_os_copy_extended_attributes(path, descriptor) &&
           fchmod(descriptor, old->st_mode & ALLPERMS) == 0;
}

static bool write_all(FILE *stream, const char *content, size_t length)
{
    return fwrite(content, 1, length, stream) == length && fflush(stream) == 0;
}

static bool overwrite(const char *path, const char *name, const struct stat *old,
                      const char *content, size_t length, GError **error)
{
    g_autoptr(FILE) stream = fopen(path, "r+e");

    if (!stream)
        return cv_fail_errno(error, "write", name);

    int descriptor = fileno(stream);
    int cause = length > 0 ? posix_fallocate(descriptor, 0, (off_t)length) : 0;

    if (cause != 0) {
        /* The failed reservation may have made the file longer. */
        if (ftruncate(descriptor, old->st_size) == 0)
            errno = cause;
        return cv_fail_errno(error, "write", name);
    }
    return (write_all(stream, content, length) && ftruncate(descriptor, (off_t)length) == 0 &&
            fsync(descriptor) == 0) ||
           cv_fail_errno(error, "write", name);
}

bool cv_file_replace(const char *path, const char *name, const char *content, size_t length,
                     GError **error)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    g_auto(Draft) draft = {0};

    if (!open_draft(&draft, path, exists ? S_IRUSR | S_IWUSR : DEFFILEMODE)) {
        /* A file may be writable in a folder that is not. */
        if (exists && (errno == EACCES || errno == EROFS))
            return overwrite(path, name, &old, content, length, error);
        return cv_fail_errno(error, "write", name);
    }
    if (!write_all(draft.stream, content, length))
        return cv_fail_errno(error, "write", name);

    bool can_replace =
        !exists || (old.st_nlink == 1 && copy_attributes(path, &old, fileno(draft.stream)));

    if (fsync(fileno(draft.stream)) != 0)
        return cv_fail_errno(error, "write", name);
    /* A file that is mounted by itself, as in a container, cannot be renamed over. */
    if (can_replace && move_draft(&draft, path))
        return true;
    return exists ? overwrite(path, name, &old, content, length, error)
                  : cv_fail_errno(error, "write", name);
}
