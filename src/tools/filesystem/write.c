/* write_file. It replaces all of a file, so it must not replace what the model could not see. */
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "policy/overwrite.h"
#include "tools/filesystem/save.h"
#include "tools/filesystem/tools.h"
#include "tools/filesystem/versions.h"
#include "tools/filesystem/view.h"

/* A secret that the new content also holds is not lost: the model must have made it up itself. */
static bool check_nothing_hidden(const CvFileJob *job, const GString *old, const GString *content,
                                 GError **error)
{
    const char *name = cv_file_job_name(job, job->path);

    if (memchr(old->str, '\0', old->len))
        return cv_fail(error, "Not written: %s is binary, and would be lost. Use another name.",
                       name);

    g_auto(CvView) view = cv_view_of(job->invocation, old);

    for (guint i = 0; i < view.hidden->len; i++) {
        const CvSpan *span = &g_array_index(view.hidden, CvSpan, i);
        const char *bytes = old->str + span->start;
        bool is_secret = cv_view_is_secret(span);

        if (!is_secret || !memmem(content->str, content->len, bytes, span->end - span->start))
            return cv_fail(error,
                           "Not written: line %d of %s holds %s, shown to you as %s, which would "
                           "be lost. Use edit_file, which keeps what you do not change.",
                           cv_text_line_number(old->str, bytes), name,
                           is_secret ? "a secret" : "a byte that is not UTF-8", span->mask);
    }
    return true;
}

/* These are the notes with which covey shortens a page of a file and any long result. */
static bool has_omission_note(const GString *text)
{
    return g_regex_match_simple("^\\[(\\.\\.\\. \\d+ of \\d+ bytes left out \\.\\.\\.|"
                                "The file goes on: call read_file with line=\\d+[^\\]\\n]*)\\]",
                                text->str, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* A command may have shown a file that no tool has read, but at most one result's worth. */
static size_t count_bytes_seen(const CvFileJob *job)
{
    return cv_version_is_known(job->invocation, job->path)
               ? cv_version_bytes_read(job->invocation, job->path)
               : CV_RESULT_BODY_BYTES;
}

static bool check_all_was_shown(const CvFileJob *job, const GString *old, const GString *content,
                                GError **error)
{
    const char *name = cv_file_job_name(job, job->path);

    if (has_omission_note(content) && !has_omission_note(old))
        return cv_fail(error,
                       "Not written: the content has a note in place of a part of %s that was "
                       "left out for you, which would be lost. Use edit_file.",
                       name);
    if (content->len > 0 && count_bytes_seen(job) < old->len)
        return cv_fail(error,
                       "Not written: you have seen only part of %s, and the rest would be lost. "
                       "Use edit_file, or read all of it. If none of it is needed, write it empty "
                       "first.",
                       name);
    return true;
}

static bool check_readable(const CvFileJob *job, const GString *old, GError **error)
{
    CvAction action = cv_invocation_action(job->invocation);

    if (old->len == 0 || cv_version_is_known(job->invocation, job->path) ||
        !cv_overwrite_is_blind(job->invocation->context->policy, &action))
        return true;
    return cv_fail(error,
                   "Not written: %s exists, you may not read it, and what it holds would be lost. "
                   "Leave it alone, and say in your answer what should change in it.",
                   cv_file_job_name(job, job->path));
}

/* Turns `content` into the bytes that replace those of the file. */
static bool fit_to_old_file(const CvFileJob *job, GString *content, GString *notes, GError **error)
{
    g_autoptr(GString) old = cv_file_job_read(job, job->path, error);

    if (!old) {
        g_prefix_error(error, "Not written: ");
        return false;
    }

    const CvEncoding *encoding = cv_encoding_decode(old);

    if (!check_readable(job, old, error) || !cv_save_check_fresh(job, error) ||
        !check_nothing_hidden(job, old, content, error) ||
        !check_all_was_shown(job, old, content, error))
        return false;
    if (cv_encoding_keep_line_endings(content, old))
        g_string_append(notes, CV_KEPT_CRLF_NOTE);
    if (*encoding->mark) {
        cv_encoding_decode(content);
        cv_encoding_encode(encoding, content);
        g_string_append_printf(notes, "\n[The file stays %s with a byte order mark.]",
                               encoding->charset ? encoding->charset : "UTF-8");
    }
    return true;
}

static bool write_file(CvFileJob *job, GError **error)
{
    const char *name = cv_file_job_name(job, job->path);
    g_autoptr(GString) content = g_string_new(cv_json_get_text(job->arguments, "content"));
    g_autoptr(GString) notes = g_string_new(NULL);
    struct stat old;
    bool exists = stat(job->path, &old) == 0;

    if (exists && !S_ISREG(old.st_mode))
        return cv_fail(error, "cannot write %s: it is not a regular file", name);
    if ((exists && !fit_to_old_file(job, content, notes, error)) ||
        !cv_save_check_masks(job, cv_json_get_text(job->arguments, "content"), notes, error) ||
        !cv_save(job, content, error))
        return false;
    cv_version_note_content(job->invocation, job->path, content, CV_ALL_BYTES);
    g_string_append_printf(job->output, "File written successfully: %s (%zu bytes)%s", name,
                           content->len, notes->str);
    return true;
}

static const CvParameter parameters[] = {
    {"path", CV_PARAMETER_PATH, true, .description = "The file to write."},
    {"content", CV_PARAMETER_TEXT, true, .description = "Its whole new content."},
    {0},
};

const CvFileTool cv_tool_write_file = {
    {.name = "write_file",
     .description = "Create a file, with any missing directories, or replace all of one.",
     .parameters = parameters,
     .handles_masks = true,
     CV_FILE_TOOL(CV_ACCESS_WRITE)},
    write_file,
};
