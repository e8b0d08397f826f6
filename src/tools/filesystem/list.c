/* list_directory and directory_tree. */
#include "tools/filesystem/tools.h"
#include "tools/filesystem/walk.h"

static bool add_list_line(CvFileJob *job, const CvWalkEntry *entry, void *user G_GNUC_UNUSED)
{
    bool leads_to_directory = g_file_test(entry->path, G_FILE_TEST_IS_DIR);

    g_string_append_printf(job->output, "%s %s\n", leads_to_directory ? "DIR " : "FILE",
                           entry->name);
    return false;
}

static bool add_tree_line(CvFileJob *job, const CvWalkEntry *entry, void *user G_GNUC_UNUSED)
{
    g_string_append_printf(job->output, "%*s%s%s\n", entry->depth * 2, "", entry->name,
                           entry->is_directory ? "/" : "");
    return true;
}

static bool list_with(CvFileJob *job, CvWalkFn add_line, GError **error)
{
    g_autoptr(GString) notes = g_string_new(NULL);

    if (!cv_walk(job, add_line, NULL, notes, error))
        return false;
    g_string_append(job->output, notes->str);
    if (job->output->len == 0)
        g_string_append(job->output, "<no entries>");
    return true;
}

static bool list_directory(CvFileJob *job, GError **error)
{
    return list_with(job, add_list_line, error);
}

static bool directory_tree(CvFileJob *job, GError **error)
{
    return list_with(job, add_tree_line, error);
}

static const CvParameter parameters[] = {
    {"path", CV_PARAMETER_PATH, true, .description = "The directory."},
    {0},
};

const CvFileTool cv_tool_list_directory = {
    {.name = "list_directory",
     .description = "List the files and directories directly in a directory.",
     .parameters = parameters,
     CV_FILE_TOOL(CV_ACCESS_READ)},
    list_directory,
};

const CvFileTool cv_tool_directory_tree = {
    {.name = "directory_tree",
     .description = "Show everything below a directory as an indented tree.",
     .parameters = parameters,
     CV_FILE_TOOL(CV_ACCESS_READ)},
    directory_tree,
};
