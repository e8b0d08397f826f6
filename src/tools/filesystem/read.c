/* read_file and read_multiple_files. */
#include "base/file.h"
#include "tools/filesystem/page.h"
#include "tools/filesystem/tools.h"

/* Returns the static media type of the file, or NULL if it is not an image. */
static const char *find_image_type(const CvFileJob *job, const char *path)
{
    g_autoptr(FILE) stream = cv_file_job_open(job, path, NULL);

    return stream ? cv_image_type_of_stream(stream) : NULL;
}

/* Returns the owned text of the range. An image is added to the result, and the text names it. */
static char *read_range(const CvFileJob *job, const char *path, CvPageRange range, GError **error)
{
    CvInvocation *invocation = job->invocation;
    const char *type = find_image_type(job, path);

    if (!type)
        return cv_page_read(job, path, range, error);

    const char *name = cv_file_job_name(job, path);
    g_autoptr(GString) bytes = cv_file_job_read(job, path, error);
    g_autoptr(GArray) images =
        invocation->images ? g_array_ref(invocation->images) : cv_images_new();

    if (!bytes)
        return NULL;
    if (!cv_images_add(images, bytes->str, bytes->len, error)) {
        g_prefix_error(error, "cannot show %s: ", name);
        return NULL;
    }
    if (!invocation->images)
        invocation->images = g_array_ref(images);
    return g_strdup_printf("Read image file %s [%s] (%zu bytes)", name, type, bytes->len);
}

static bool read_file(CvFileJob *job, GError **error)
{
    int64_t line = cv_json_get_integer(job->arguments, "line", 1);
    int64_t column = cv_json_get_integer(job->arguments, "column", 1);
    CvPageRange range = {.first_line = MAX(line, 1),
                         .first_column = MAX(column, 1),
                         .max_lines = cv_json_get_integer(job->arguments, "limit", 0),
                         .max_bytes = CV_RESULT_BODY_BYTES};
    g_autofree char *text = read_range(job, job->path, range, error);

    if (text)
        g_string_append(job->output, *text ? text : "<empty file>");
    return text != NULL;
}

/* If the file cannot be read, the reason takes the place of its content. */
static void append_file(CvFileJob *job, const char *path, CvPageRange range)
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
        CvPageRange range = {.first_line = 1,
                             .first_column = 1,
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
    {"column", CV_PARAMETER_COUNT, .description = "Only to go on inside a very long line."},
    {0},
};

const CvFileTool cv_tool_read_file = {
    {.name = "read_file",
     .description = "Read a text file, some of its lines, or an image. A long file comes in pages.",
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
