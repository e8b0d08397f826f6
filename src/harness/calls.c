#include "harness/calls.h"

#include <string.h>

typedef struct {
    const char *name;
    CvAccess access;
    const char *path_key;
} KnownTool;

static const KnownTool known_tools[] = {
    {"shell", CV_ACCESS_SHELL, "cwd"},
    {"read_file", CV_ACCESS_READ, "path"},
    {"list_directory", CV_ACCESS_READ, "path"},
    {"directory_tree", CV_ACCESS_READ, "path"},
    {"search_files_content", CV_ACCESS_READ, "path"},
    {"write_file", CV_ACCESS_WRITE, "path"},
    {"edit_file", CV_ACCESS_WRITE, "path"},
    {"think", CV_ACCESS_READ, NULL},
    {"update_todos", CV_ACCESS_READ, NULL},
    {"transfer_task", CV_ACCESS_READ, NULL},
};

static const KnownTool *find_known(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_tools); i++) {
        if (strcmp(known_tools[i].name, name) == 0)
            return &known_tools[i];
    }
    return NULL;
}

json_t *cv_call_new(const char *tool, json_t *arguments)
{
    return json_pack("{so so}", "tool", cv_json_text(tool), "arguments",
                     arguments ? arguments : json_object());
}

/* Clear covey's name first, or a model could give the rules one value and the CLI another. */
static void rename_argument(json_t *arguments, const char *theirs, const char *ours)
{
    json_t *value = strcmp(theirs, ours) == 0 ? NULL : json_object_get(arguments, theirs);

    json_object_del(arguments, ours);
    if (value)
        json_object_set(arguments, ours, value);
    json_object_del(arguments, theirs);
}

static json_t *translate(const CvToolName *row, json_t *arguments)
{
    const KnownTool *known = find_known(row->ours);

    for (size_t i = 0; i < G_N_ELEMENTS(row->renames) && row->renames[i][0]; i++)
        rename_argument(arguments, row->renames[i][0], row->renames[i][1]);
    if (known && known->access == CV_ACCESS_READ && known->path_key &&
        !cv_json_get_text(arguments, known->path_key))
        cv_json_set_text(arguments, known->path_key, ".");
    return cv_call_new(row->ours, arguments);
}

/* An unknown tool must not pass for one of covey's harmless tools by sharing its name. */
static char *name_unknown_tool(const char *tool)
{
    if (!tool)
        return g_strdup("unknown_tool");
    return find_known(tool) ? g_strconcat("unknown_", tool, NULL) : g_strdup(tool);
}

json_t *cv_calls_translate(const CvToolName *table, const char *tool, const json_t *arguments)
{
    json_t *copy = json_is_object(arguments) ? json_deep_copy(arguments) : json_object();

    for (; table->theirs; table++) {
        if (g_strcmp0(table->theirs, tool) == 0)
            return json_pack("[o]", translate(table, copy));
    }

    g_autofree char *name = name_unknown_tool(tool);

    return json_pack("[o]", cv_call_new(name, copy));
}

CvAction cv_call_action(const json_t *call, const char *directory)
{
    const char *tool = cv_json_get_text(call, "tool");
    const json_t *arguments = json_object_get(call, "arguments");
    const KnownTool *known = find_known(tool);
    CvAction action = {.tool = tool,
                       .access = known ? known->access : CV_ACCESS_WRITE,
                       .arguments = arguments,
                       .directory = directory,
                       .path_key = known ? known->path_key : NULL};
    const json_t *line = json_object_get(arguments, "cmd");

    /* A command line that cannot be read in full is treated as a write, not as a command. */
    if (action.access == CV_ACCESS_SHELL && (!json_is_string(line) || cv_json_has_nul(line)))
        action.access = CV_ACCESS_WRITE;
    return action;
}

const char *cv_call_written_path(const json_t *call)
{
    CvAction action = cv_call_action(call, NULL);

    if (action.access != CV_ACCESS_WRITE || g_strcmp0(action.path_key, "path") != 0)
        return NULL;
    return cv_json_get_text(action.arguments, "path");
}
