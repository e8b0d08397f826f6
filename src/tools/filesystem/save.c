#include "tools/filesystem/save.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file_replace.h"
#include "tools/filesystem/versions.h"
#include "tools/filesystem/view.h"

bool cv_save_check_fresh(const CvFileJob *job, GError **error)
{
    return !cv_version_is_stale(job->invocation, job->path) ||
           cv_fail(error,
                   "Not written: %s has changed since you last read it. Read it again, and make "
                   "your change to what it holds now.",
                   cv_file_job_name(job, job->path));
}

bool cv_save_check_masks(const CvFileJob *job, const char *text, GString *notes, GError **error)
{
    const char *mask = cv_secrets_mask_in(job->invocation->context->secrets, text);
    g_auto(GStrv) lines = g_strsplit(mask || strstr(text, CV_BAD_BYTE_MASK) ? text : "", "\n", 0);

    for (char **line = lines; *line; line++) {
        if (cv_version_is_masked_line(job->invocation, *line))
            return cv_fail(error,
                           "Not written: \"%s\" is copied from a file in which its mask stands "
                           "for text that you cannot see. Copy or move that with a command, or "
                           "write a placeholder of your own.",
                           *line);
    }
    if (mask)
        g_string_append_printf(notes,
                               "\n[%s was saved as that very text. If you copied it from "
                               "elsewhere, the secret that it stood for is not in this file.]",
                               mask);
    return true;
}

bool cv_save(CvFileJob *job, const GString *bytes, GError **error)
{
    const char *name = cv_file_job_name(job, job->path);
    g_autofree char *directory = g_path_get_dirname(job->path);
    bool exists = access(job->path, F_OK) == 0;

    /* Replacing a file would bypass its write permission, so a read-only file is refused here. */
    if (exists ? access(job->path, W_OK) != 0 : g_mkdir_with_parents(directory, ACCESSPERMS) != 0)
        return cv_fail_errno(error, "write", name);
    if (!cv_file_replace(job->path, name, bytes->str, bytes->len, error))
        return false;
    job->invocation->changed_files = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(job->invocation->changed_files, g_utf8_make_valid(name, -1));
    return true;
}
