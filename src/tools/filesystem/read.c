/* read_file and read_multiple_files. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "tools/filesystem/job.h"
#include "tools/filesystem/tools.h"
#include "tools/filesystem/versions.h"

/* Read past the limit, so that a key that straddles it is seen whole and masked before the cut. */
enum {
    OVERREAD_BYTES = 1024
};

typedef struct {
    int64_t first_line; /* from 1 */
    int64_t max_lines;  /* 0 for all */
    size_t max_bytes;
} Range;

static void skip_lines(const CvFileJob *job, FILE *stream, int64_t count)
{
    int64_t passed = 0;

    for (int byte = 0; passed < count && byte != EOF && !job->is_cancelled;) {
        byte = getc_unlocked(stream);
        passed += byte == '\n';
    }
}

static void read_lines(FILE *stream, Range range, GString *text)
{
    int64_t lines = 0;

    while (text->len < range.max_bytes + OVERREAD_BYTES &&
           (range.max_lines == 0 || lines < range.max_lines)) {
        int byte = getc_unlocked(stream);

        if (byte == EOF)
            break;
        g_string_append_c(text, (char)byte);
        lines += byte == '\n';
    }
}

static void cut_to_fit(GString *text, Range range)
{
    const char *last_newline = memrchr(text->str, '\n', range.max_bytes);
    int64_t next_line = range.first_line;

    g_string_truncate(text, last_newline ? (size_t)(last_newline + 1 - text->str)
                                         : cv_text_fit(text->str, text->len, range.max_bytes));
    for (size_t i = 0; i < text->len; i++)
        next_line += text->str[i] == '\n';
    if (!last_newline)
        g_string_append_printf(text, "\n[The rest of line %" PRId64 " is left out.]\n",
                               next_line++);
    g_string_append_printf(text, "[The file goes on: call read_file with line=%" PRId64 ".]",
                           next_line);
}

/* Returns the owned, valid text of a range of lines. */
static char *read_range(const CvFileJob *job, const char *path, Range range, GError **error)
{
    cv_version_note_file(job->invocation, path);

    const char *name = cv_file_job_name(job, path);
    g_autoptr(FILE) stream = cv_file_job_open(job, path, error);
    g_autoptr(GString) text = g_string_new(NULL);

    if (!stream)
        return NULL;
    skip_lines(job, stream, range.first_line - 1);
    read_lines(stream, range, text);
    cv_secrets_mask_pending(job->invocation->context->secrets, text);
    if (ferror(stream)) {
        cv_fail_errno(error, "read", name);
    } else if (text->len == 0 && range.first_line > 1) {
        cv_fail(error, "%s ends before line %" PRId64, name, range.first_line);
    } else if (memchr(text->str, '\0', text->len)) {
        cv_fail(error, "cannot read %s as text: it is binary, or UTF-16", name);
    } else {
        if (text->len > range.max_bytes)
            cut_to_fit(text, range);
        return g_utf8_make_valid(text->str, -1);
    }
    return NULL;
}

static bool read_file(CvFileJob *job, GError **error)
{
    int64_t line = cv_json_get_integer(job->arguments, "line", 1);
    Range range = {.first_line = MAX(line, 1),
                   .max_lines = cv_json_get_integer(job->arguments, "limit", 0),
                   .max_bytes = CV_RESULT_BODY_BYTES};
    g_autofree char *text = read_range(job, job->path, range, error);

    if (text)
        g_string_append(job->output, *text ? text : "<empty file>");
    return text != NULL;
}

/* Each file gets an equal share of the room that the files before it left. */
static json_t *read_each(CvFileJob *job)
{
    const CvInvocation *invocation = job->invocation;
    json_t *files = json_array();
    size_t room = CV_RESULT_BODY_BYTES;

    for (size_t i = 0; i < invocation->path_count && !job->is_cancelled; i++) {
        const char *path = invocation->paths[i].resolved;
        Range range = {.first_line = 1, .max_bytes = room / (invocation->path_count - i)};
        g_autoptr(GError) error = NULL;
        g_autofree char *text = read_range(job, path, range, &error);
        const char *content = text ? text : error->message;

        room -= MIN(room, strlen(content) + strlen(path));
        json_array_append_new(files, json_pack("{so so}", "path",
                                               cv_json_text(cv_file_job_name(job, path)), "content",
                                               cv_json_text(content)));
    }
    return files;
}

static bool read_multiple_files(CvFileJob *job, GError **error G_GNUC_UNUSED)
{
    g_autoptr(json_t) files = read_each(job);

    if (json_is_true(json_object_get(job->arguments, "json"))) {
        cv_json_append(job->output, files);
        return true;
    }
    for (size_t i = 0; i < json_array_size(files); i++)
        g_string_append_printf(job->output, "=== %s ===\n%s\n\n",
                               cv_json_get_text(json_array_get(files, i), "path"),
                               cv_json_get_text(json_array_get(files, i), "content"));
    return true;
}

static const CvParameter read_file_parameters[] = {
    {"path", CV_PARAMETER_PATH, true, .description = "The file to read."},
    {"line", CV_PARAMETER_COUNT, .description = "The first line to return, from 1."},
    {"limit", CV_PARAMETER_COUNT, .description = "The most lines to return."},
    {0},
};

const CvFileTool cv_tool_read_file = {
    {.name = "read_file",
     .description = "Read a text file, or some of its lines. A long file comes in pages.",
     .parameters = read_file_parameters,
     CV_FILE_TOOL(CV_ACCESS_READ)},
    read_file,
};

static const CvParameter read_multiple_parameters[] = {
    {"paths", CV_PARAMETER_PATH_LIST, true, .description = "The files to read."},
    {"json", CV_PARAMETER_BOOLEAN, .description = "Return a JSON array of {path, content}."},
    {0},
};

const CvFileTool cv_tool_read_multiple_files = {
    {.name = "read_multiple_files",
     .description = "Read several small text files in one call.",
     .parameters = read_multiple_parameters,
     CV_FILE_TOOL(CV_ACCESS_READ)},
    read_multiple_files,
};
