/* read_file and read_multiple_files. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "tools/filesystem/job.h"
#include "tools/filesystem/tools.h"
#include "tools/filesystem/versions.h"
#include "tools/json_fit.h"

typedef struct {
    int64_t first_line; /* from 1 */
    int64_t max_lines;  /* 0 for all */
    size_t max_bytes;
    bool is_for_json; /* so that escapes count towards `max_bytes` */
} Range;

static void skip_lines(const CvFileJob *job, FILE *stream, int64_t count)
{
    int64_t passed = 0;

    for (int byte = 0; passed < count && byte != EOF && !job->is_cancelled;) {
        byte = getc_unlocked(stream);
        passed += byte == '\n';
    }
}

/* Returns false if the range is not whole, as it has stopped one byte past `max_bytes`. */
static bool read_lines(FILE *stream, Range range, GString *bytes)
{
    int64_t lines = 0;

    while (range.max_lines == 0 || lines < range.max_lines) {
        int byte = getc_unlocked(stream);

        if (byte == EOF)
            break;
        g_string_append_c(bytes, (char)byte);
        if (bytes->len > range.max_bytes)
            return false;
        lines += byte == '\n';
    }
    return true;
}

/* Returns the owned text of `bytes`, masked and repaired. If they are not whole, their end is left
 * out where it may be the start of a key or of a character. */
static char *make_text(const CvSecrets *secrets, GString *bytes, bool is_whole)
{
    size_t safe_length = cv_secrets_mask_pending(secrets, bytes);
    size_t length = bytes->len;

    if (!is_whole)
        length = cv_text_fit(bytes->str, length, MIN(safe_length, length - 1));
    return g_utf8_make_valid(bytes->str, (gssize)length);
}

/* Returns the owned whole lines among the first `length` bytes, and a note of how to go on. */
static char *cut_page(const char *text, size_t length, int64_t first_line)
{
    const char *last_newline = memrchr(text, '\n', length);
    GString *page = g_string_new_len(text, last_newline ? last_newline + 1 - text : (gssize)length);
    int64_t next_line = first_line;

    for (size_t i = 0; i < page->len; i++)
        next_line += page->str[i] == '\n';
    if (!last_newline)
        g_string_append_printf(page, "\n[The rest of line %" PRId64 " is left out.]\n",
                               next_line++);
    g_string_append_printf(page, "[The file goes on: call read_file with line=%" PRId64 ".]",
                           next_line);
    return g_string_free(page, FALSE);
}

/* Masks, repairs and escapes each change the length, so the text is measured after them. */
static char *make_page(const CvFileJob *job, GString *bytes, Range range, bool is_whole)
{
    g_autofree char *text = make_text(job->invocation->context->secrets, bytes, is_whole);
    size_t length = strlen(text);
    size_t fitting = range.is_for_json ? cv_json_fit(text, range.max_bytes)
                                       : cv_text_fit(text, length, range.max_bytes);

    if (is_whole && fitting == length)
        return g_steal_pointer(&text);
    return cut_page(text, fitting, range.first_line);
}

/* Returns the owned, valid text of a range of lines. */
static char *read_range(const CvFileJob *job, const char *path, Range range, GError **error)
{
    cv_version_note_file(job->invocation, path);

    const char *name = cv_file_job_name(job, path);
    g_autoptr(FILE) stream = cv_file_job_open(job, path, error);
    g_autoptr(GString) bytes = g_string_new(NULL);

    if (!stream)
        return NULL;
    skip_lines(job, stream, range.first_line - 1);

    bool is_whole = read_lines(stream, range, bytes);

    if (ferror(stream))
        cv_fail_errno(error, "read", name);
    else if (bytes->len == 0 && range.first_line > 1)
        cv_fail(error, "%s ends before line %" PRId64, name, range.first_line);
    else if (memchr(bytes->str, '\0', bytes->len))
        cv_fail(error, "cannot read %s as text: it is binary, or UTF-16", name);
    else
        return make_page(job, bytes, range, is_whole);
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

/* A file that cannot be read has the reason for its content. */
static void append_file(CvFileJob *job, const char *path, Range range)
{
    const char *name = cv_file_job_name(job, path);
    g_autoptr(GError) error = NULL;
    g_autofree char *text = read_range(job, path, range, &error);
    const char *content = text ? text : error->message;

    if (!range.is_for_json) {
        g_string_append_printf(job->output, "=== %s ===\n%s\n\n", name, content);
        return;
    }

    g_autoptr(json_t) file =
        json_pack("{so so}", "path", cv_json_text(name), "content", cv_json_text(content));

    cv_json_append(job->output, file);
}

/* Each file gets an equal share of the room that the files before it left. */
static bool read_multiple_files(CvFileJob *job, GError **error G_GNUC_UNUSED)
{
    const CvInvocation *invocation = job->invocation;
    bool as_json = json_is_true(json_object_get(job->arguments, "json"));

    for (size_t i = 0; i < invocation->path_count && !job->is_cancelled; i++) {
        size_t room = CV_RESULT_BODY_BYTES - MIN(job->output->len, CV_RESULT_BODY_BYTES);
        Range range = {.first_line = 1,
                       .max_bytes = room / (invocation->path_count - i),
                       .is_for_json = as_json};

        if (as_json && i > 0)
            g_string_append_c(job->output, ',');
        append_file(job, invocation->paths[i].resolved, range);
    }
    if (as_json) {
        g_string_prepend_c(job->output, '[');
        g_string_append_c(job->output, ']');
    }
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
