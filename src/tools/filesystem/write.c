/* write_file and edit_file. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "tools/filesystem/job.h"
#include "tools/filesystem/tools.h"
#include "tools/filesystem/versions.h"

static bool check_fresh(const CvFileJob *job, GError **error)
{
    return !cv_version_is_stale(job->invocation, job->path) ||
           cv_fail(error,
                   "Not written: %s has changed since you last read it. Read it again, and make "
                   "your change to what it holds now.",
                   cv_file_job_name(job, job->path));
}

static bool save(CvFileJob *job, const char *content, size_t length, GError **error)
{
    const char *name = cv_file_job_name(job, job->path);
    g_autofree char *directory = g_path_get_dirname(job->path);
    struct stat old;
    bool exists = stat(job->path, &old) == 0;

    if (exists && !S_ISREG(old.st_mode))
        return cv_fail(error, "cannot write %s: it is not a regular file", name);
    /* Replacing a file needs no permission to write to it, so a read-only one is refused here. */
    if (exists && access(job->path, W_OK) != 0)
        return cv_fail_errno(error, "write", name);
    if (!exists && g_mkdir_with_parents(directory, ACCESSPERMS) != 0)
        return cv_fail_errno(error, "write", name);
    if (!cv_file_replace(job->path, name, content, length, exists ? &old : NULL, error))
        return false;
    job->invocation->changed_files = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(job->invocation->changed_files, g_utf8_make_valid(name, -1));
    return true;
}

/* A model that read the file saw the mask in place of a key, and would write that back. */
static bool would_lose_a_key(const CvFileJob *job, const char *content)
{
    if (!strstr(content, CV_SECRET_MASK))
        return false;

    g_autoptr(GString) old = cv_file_job_read(job, job->path, NULL);

    if (!old)
        return false;

    g_autofree char *masked = cv_secrets_mask(job->invocation->context->secrets, old->str);

    return strcmp(masked, old->str) != 0;
}

static bool write_file(CvFileJob *job, GError **error)
{
    const char *content = cv_json_get_text(job->arguments, "content");

    if (would_lose_a_key(job, content))
        return cv_fail(error,
                       "Not written: " CV_SECRET_MASK " stands for a key in this file, which "
                       "would be lost. Change the other lines with edit_file.");
    if (!check_fresh(job, error) || !save(job, content, strlen(content), error))
        return false;
    cv_version_note_content(job->invocation, job->path, content, strlen(content));
    g_string_append_printf(job->output, "File written successfully: %s (%zu bytes)",
                           cv_file_job_name(job, job->path), strlen(content));
    return true;
}

static const char *find(const GString *content, size_t from, const GString *text)
{
    return memmem(content->str + from, content->len - from, text->str, text->len);
}

static void use_crlf(GString *text)
{
    g_string_replace(text, "\r\n", "\n", 0);
    g_string_replace(text, "\n", "\r\n", 0);
}

static bool first_line_ends_in_crlf(const GString *content)
{
    const char *newline = memchr(content->str, '\n', content->len);

    return newline && newline > content->str && newline[-1] == '\r';
}

static bool apply_edit(GString *content, const json_t *edit, GError **error)
{
    g_autoptr(GString) old_text = g_string_new(cv_json_get_text(edit, "oldText"));
    g_autoptr(GString) new_text = g_string_new(cv_json_get_text(edit, "newText"));

    if (old_text->len == 0)
        return cv_fail(error, "oldText must not be empty");
    /* Models write plain newlines, whatever the file has. */
    if (first_line_ends_in_crlf(content)) {
        use_crlf(new_text);
        /* A leading newline would match the second half of a CRLF. */
        if (!find(content, 0, old_text) || old_text->str[0] == '\n')
            use_crlf(old_text);
    }

    const char *found = find(content, 0, old_text);

    if (!found)
        return cv_fail(error, "old text not found; read the file and copy the text exactly");

    gssize offset = found - content->str;

    if (find(content, (size_t)offset + 1, old_text))
        return cv_fail(error, "old text occurs more than once; add the lines around it");
    g_string_erase(content, offset, (gssize)old_text->len);
    g_string_insert_len(content, offset, new_text->str, (gssize)new_text->len);
    return true;
}

static bool edit_file(CvFileJob *job, GError **error)
{
    const json_t *edits = json_object_get(job->arguments, "edits");
    g_autoptr(GString) content = cv_file_job_read(job, job->path, error);

    if (!content || !check_fresh(job, error))
        return false;
    for (size_t i = 0; i < json_array_size(edits); i++) {
        if (!apply_edit(content, json_array_get(edits, i), error)) {
            g_prefix_error(error, "Edit %zu failed, so the file is unchanged: ", i + 1);
            return false;
        }
    }
    if (!save(job, content->str, content->len, error))
        return false;
    /* An edit shows nothing of the rest of a file that was never read. */
    if (cv_version_is_known(job->invocation, job->path))
        cv_version_note_content(job->invocation, job->path, content->str, content->len);
    g_string_append_printf(job->output, "File edited successfully: %s",
                           cv_file_job_name(job, job->path));
    return true;
}

static const CvParameter write_parameters[] = {
    {"path", CV_PARAMETER_PATH, true, .description = "The file to write."},
    {"content", CV_PARAMETER_TEXT, true, .description = "Its whole new content."},
    {0},
};

const CvFileTool cv_tool_write_file = {
    {.name = "write_file",
     .description = "Create a file, with any missing directories, or replace all of one.",
     .parameters = write_parameters,
     CV_FILE_TOOL(CV_ACCESS_WRITE)},
    write_file,
};

static const CvParameter edit_fields[] = {
    {"oldText", CV_PARAMETER_TEXT, true, .description = "Text that occurs exactly once."},
    {"newText", CV_PARAMETER_TEXT, true, .description = "What replaces it."},
    {0},
};

static const CvParameter edit_parameters[] = {
    {"path", CV_PARAMETER_PATH, true, .description = "The file to edit."},
    {"edits", CV_PARAMETER_OBJECT_LIST, true, "Applied in order.", .fields = edit_fields},
    {0},
};

const CvFileTool cv_tool_edit_file = {
    {.name = "edit_file",
     .description = "Replace exact pieces of text in a file. If one edit fails, none is made.",
     .parameters = edit_parameters,
     CV_FILE_TOOL(CV_ACCESS_WRITE)},
    edit_file,
};
