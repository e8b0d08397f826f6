/* The options of the filesystem and file toolsets, and the paths that those options forbid. */
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "config/expand.h"
#include "tools/builtin.h"
#include "tools/filesystem/tools.h"

enum {
    MAX_IGNORE_FILE_BYTES = 1024 * 1024
};

static void check_roots(const CvNode *list, CvDiagnostics *diagnostics)
{
    for (size_t i = 0; i < cv_node_count(list); i++) {
        const CvNode *item = cv_node_at(list, i);

        if (cv_node_text(item) && strpbrk(item->text, "*?"))
            cv_report_error(diagnostics, item->position,
                            "this list takes no wildcards; name the file or the folder, or write "
                            "a rule such as '*:path=%s' under 'permissions'",
                            item->text);
    }
}

static void check(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    const CvNode *options = setup->options;

    check_roots(cv_node_get(options, "allow_list"), diagnostics);
    check_roots(cv_node_get(options, "deny_list"), diagnostics);
}

static GPtrArray *read_roots(const CvNode *list, const char *directory, CvDiagnostics *diagnostics)
{
    GPtrArray *roots = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < cv_node_count(list); i++) {
        const CvNode *item = cv_node_at(list, i);
        g_autoptr(GError) error = NULL;
        g_autofree char *path = cv_expand(item->text, item->position, diagnostics);
        char *resolved = *path ? cv_path_resolve(directory, path, &error) : NULL;

        if (resolved)
            g_ptr_array_add(roots, resolved);
        else
            cv_report_error(diagnostics, item->position, "%s",
                            error ? error->message : "this path is empty");
    }
    return roots;
}

/* Reads the nearest .agentsignore. The file hides itself, or a model could edit it. */
static CvIgnore *read_agents_ignore(const char *directory, CvDiagnostics *diagnostics)
{
    g_autofree char *folder =
        cv_path_find_above(directory, ".agentsignore", G_FILE_TEST_IS_REGULAR);

    if (!folder)
        return NULL;

    g_autofree char *path = g_build_filename(folder, ".agentsignore", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) lines = cv_file_read(path, MAX_IGNORE_FILE_BYTES, &error);
    CvPosition position = {.source = ".agentsignore"};

    if (lines)
        cv_file_apply_byte_order_mark(lines);
    if (!lines || strlen(lines->str) != lines->len) {
        cv_report_error(diagnostics, position, "%s",
                        error ? error->message : "it holds NUL bytes; save it as UTF-8");
        return NULL;
    }
    g_string_append(lines, "\n/.agentsignore");
    return cv_ignore_new(NULL, folder, lines->str);
}

static void *prepare(const CvToolsetSetup *setup, CvDiagnostics *diagnostics)
{
    const CvNode *options = setup->options;
    const char *directory = setup->directory;
    CvFilesystem filesystem = {
        .allow_list = read_roots(cv_node_get(options, "allow_list"), directory, diagnostics),
        .deny_list = read_roots(cv_node_get(options, "deny_list"), directory, diagnostics),
        .ignores_vcs = cv_node_boolean(cv_node_get(options, "ignore_vcs"), true),
        .agents_ignore = read_agents_ignore(directory, diagnostics),
        .post_edit = cv_node_get(options, "post_edit"),
    };

    return g_memdup2(&filesystem, sizeof filesystem);
}

static void free_filesystem(void *state)
{
    CvFilesystem *filesystem = state;

    g_ptr_array_unref(filesystem->allow_list);
    g_ptr_array_unref(filesystem->deny_list);
    g_clear_pointer(&filesystem->agents_ignore, cv_ignore_free);
    g_free(filesystem);
}

static bool is_under_any(const GPtrArray *roots, const char *path)
{
    for (guint i = 0; i < roots->len; i++) {
        if (cv_path_below(roots->pdata[i], path))
            return true;
    }
    return false;
}

static const char *forbids(const void *state, const CvActionPath *path)
{
    const CvFilesystem *filesystem = state;

    if (is_under_any(filesystem->deny_list, path->resolved) ||
        is_under_any(filesystem->deny_list, path->spelled))
        return "the toolset's deny_list";
    if (filesystem->allow_list->len > 0 && !is_under_any(filesystem->allow_list, path->resolved))
        return "the toolset's allow_list";
    if (cv_ignore_covers(filesystem->agents_ignore, path->resolved) ||
        cv_ignore_covers(filesystem->agents_ignore, path->spelled))
        return "the project's .agentsignore";
    return NULL;
}

static const GPtrArray *get_allow_list(const void *state)
{
    return ((const CvFilesystem *)state)->allow_list;
}

static const CvKey post_edit_keys[] = {
    {"path", &cv_shape_text, CV_KEY_REQUIRED},
    {"cmd", &cv_shape_text, CV_KEY_REQUIRED},
    {0},
};

static const CvKey keys[] = {
    {"allow_list", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"deny_list", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"ignore_vcs", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"post_edit", CV_LIST_OF(CV_OBJECT(post_edit_keys)), CV_KEY_OPTIONAL},
    {.shape = &cv_toolset_shape},
};

static const CvTool *const tools[] = {
    &cv_tool_read_file.tool,
    &cv_tool_read_multiple_files.tool,
    &cv_tool_list_directory.tool,
    &cv_tool_directory_tree.tool,
    &cv_tool_search_files_content.tool,
    &cv_tool_write_file.tool,
    &cv_tool_edit_file.tool,
    &cv_tool_create_directory.tool,
    &cv_tool_remove_directory.tool,
    NULL,
};

static const char instruction[] =
    "Relative paths in the file tools start from the working directory.";

const CvToolsetType cv_toolset_filesystem = {
    .name = "filesystem",
    .options = CV_OBJECT(keys),
    .tools = tools,
    .instruction = instruction,
    .check = check,
    .prepare = prepare,
    .free = free_filesystem,
    .forbids = forbids,
    .get_allow_list = get_allow_list,
};

const CvToolsetType cv_toolset_file = {
    .name = "file",
    .options = CV_OBJECT(keys),
    .tools = (const CvTool *const[]){&cv_tool_read_file.tool, &cv_tool_write_file.tool,
                                     &cv_tool_edit_file.tool, NULL},
    .instruction = instruction,
    .check = check,
    .prepare = prepare,
    .free = free_filesystem,
    .forbids = forbids,
    .get_allow_list = get_allow_list,
};
