/* create_directory and remove_directory. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "tools/filesystem/tools.h"

/* `change` fails as a system call does. `verb` takes a "d" for its past tense. */
static bool change_each_directory(CvFileJob *job, int (*change)(const char *path), const char *verb,
                                  GError **error)
{
    for (size_t i = 0; i < job->invocation->path_count; i++) {
        const char *path = job->invocation->paths[i].resolved;

        if (change(path) != 0)
            return cv_fail_errno(error, verb, cv_file_job_name(job, path));
        g_string_append_printf(job->output, "Directory %sd successfully: %s\n", verb,
                               cv_file_job_name(job, path));
    }
    return true;
}

static int make_directory(const char *path)
{
    return g_mkdir_with_parents(path, ACCESSPERMS);
}

static bool create_directory(CvFileJob *job, GError **error)
{
    return change_each_directory(job, make_directory, "create", error);
}

static bool remove_directory(CvFileJob *job, GError **error)
{
    /* The resolved path of a link is its target, which is not what the model meant to remove. */
    for (size_t i = 0; i < job->invocation->path_count; i++) {
        const char *path = job->invocation->paths[i].spelled;

        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            return cv_fail(error, "cannot remove %s: it is a link", cv_file_job_name(job, path));
    }
    return change_each_directory(job, rmdir, "remove", error);
}

static const CvParameter directory_parameters[] = {
    {"paths", CV_PARAMETER_PATH_LIST, true, .description = "The directories."},
    {0},
};

const CvFileTool cv_tool_create_directory = {
    {.name = "create_directory",
     .description = "Create directories, with any missing parents.",
     .parameters = directory_parameters,
     CV_FILE_TOOL(CV_ACCESS_WRITE)},
    create_directory,
};

const CvFileTool cv_tool_remove_directory = {
    {.name = "remove_directory",
     .description = "Remove empty directories.",
     .parameters = directory_parameters,
     CV_FILE_TOOL(CV_ACCESS_WRITE)},
    remove_directory,
};
