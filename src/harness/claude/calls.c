#include "harness/claude/calls.h"

#include <string.h>

#include "base/path.h"
#include "harness/calls.h"

static const CvToolName tool_names[] = {
    {"Bash", "shell", {{"command", "cmd"}, {"cwd", "cwd"}}},
    {"Monitor", "shell", {{"command", "cmd"}, {"cwd", "cwd"}}},
    {"Read", "read_file", {{"file_path", "path"}}},
    {"Write", "write_file", {{"file_path", "path"}}},
    {"Edit", "edit_file", {{"file_path", "path"}}},
    {"NotebookEdit", "edit_file", {{"notebook_path", "path"}}},
    {"Grep", "search_files_content", {{"pattern", "query"}}},
    {"Glob", "directory_tree", {{0}}},
    {"WebFetch", "fetch", {{"url", "urls"}}},
    {"Agent", "transfer_task", {{"subagent_type", "agent"}, {"prompt", "task"}}},
    {"TodoWrite", "update_todos", {{0}}},
    {"TaskCreate", "update_todos", {{0}}},
    {"TaskGet", "update_todos", {{0}}},
    {"TaskList", "update_todos", {{0}}},
    {"TaskUpdate", "update_todos", {{0}}},
    {"ToolSearch", "think", {{0}}},
    {0},
};

static const struct {
    const char *tool;
    const char *key;
} path_arguments[] = {
    {"Read", "file_path"}, {"Write", "file_path"},
    {"Edit", "file_path"}, {"NotebookEdit", "notebook_path"},
    {"Grep", "path"},      {"Glob", "path"},
};

static const char *const built_in_agents[] = {"general-purpose", "claude", "Explore", "Plan", NULL};

/* Claude Code trims a path and then drops its dots, which can expose more white space. Repeating
 * both until nothing changes leaves a path that Claude Code cannot turn into another. */
static char *settle_path(const char *directory, const char *written)
{
    g_autoptr(GRegex) edges = g_regex_new("\\A[\\s\\x{FEFF}]+|[\\s\\x{FEFF}]+\\z", 0, 0, NULL);
    char *path = g_strdup(written);

    for (bool has_changed = true; has_changed;) {
        g_autofree char *before = path;
        g_autofree char *trimmed = g_regex_replace_literal(edges, before, -1, 0, "", 0, NULL);

        path = cv_path_absolute(directory, trimmed);
        has_changed = strcmp(path, before) != 0;
    }
    return path;
}

/* An absolute pattern overrides the path, so its folder becomes the path. */
static void split_absolute_pattern(json_t *input)
{
    g_autofree char *pattern = g_strdup(cv_json_get_text(input, "pattern"));

    if (!pattern || pattern[0] != '/')
        return;

    const char *rest = g_strrstr_len(pattern, (gssize)strcspn(pattern, "*?[{"), "/") + 1;
    g_autofree char *folder = g_strndup(pattern, (size_t)(rest - pattern));

    cv_json_set_text(input, "path", folder);
    cv_json_set_text(input, "pattern", rest);
}

static void pin_path(json_t *input, const char *key, const char *directory)
{
    const char *written = cv_json_get_text(input, key);
    g_autofree char *path = settle_path(directory, written ? written : ".");

    cv_json_set_text(input, key, path);
}

json_t *cv_claude_pin_input(const char *tool, const json_t *input, const char *directory)
{
    json_t *pinned = json_is_object(input) ? json_deep_copy(input) : json_object();

    if (g_strcmp0(tool, "Glob") == 0)
        split_absolute_pattern(pinned);
    for (size_t i = 0; i < G_N_ELEMENTS(path_arguments); i++) {
        if (g_strcmp0(tool, path_arguments[i].tool) == 0)
            pin_path(pinned, path_arguments[i].key, directory);
    }
    return pinned;
}

/* Claude Code splits the list at spaces and commas, so "?" stands in for those and for whatever
 * else ripgrep might not take literally. Like the rules, the glob ignores case. */
static void append_exclusion(GString *globs, const char *pattern)
{
    g_string_append(globs, " !**/");
    for (const char *at = pattern; *at; at++) {
        if (g_ascii_isalpha(*at))
            g_string_append_printf(globs, "[%c%c]", g_ascii_tolower(*at), g_ascii_toupper(*at));
        else
            g_string_append_c(globs, g_ascii_isdigit(*at) || strchr("*./_-", *at) ? *at : '?');
    }
    if (g_str_has_suffix(pattern, "/*"))
        g_string_append_c(globs, '*');
}

/* The last glob that matches wins, and none applies to a file that is named as the path. */
void cv_claude_exclude_secrets(json_t *input, const CvPolicy *policy)
{
    const GPtrArray *paths = cv_policy_scope(policy)->secret;
    g_autoptr(GString) globs = g_string_new(cv_json_get_text(input, "glob"));

    if (cv_policy_safety(policy) == CV_SAFETY_AUTONOMOUS)
        return;
    for (const char *const *pattern = cv_secret_patterns; *pattern; pattern++)
        append_exclusion(globs, *pattern);
    for (guint i = 0; i < paths->len; i++)
        append_exclusion(globs, strrchr(paths->pdata[i], '/') + 1);
    cv_json_set_text(input, "glob", globs->str + (globs->str[0] == ' '));
}

/* A sub-agent grants nothing, because its calls are checked too. But an isolated sub-agent gets a
 * git worktree without approval, and a custom agent's file can ask for that outside the call. */
static bool is_plain_sub_agent(const json_t *input)
{
    const char *type = cv_json_get_text(input, "subagent_type");

    return !cv_json_get_text(input, "isolation") &&
           (!type || g_strv_contains(built_in_agents, type));
}

json_t *cv_claude_calls(const char *tool, const json_t *input)
{
    static const CvToolName no_names[] = {{0}};
    bool keeps_name = g_strcmp0(tool, "Agent") == 0 && !is_plain_sub_agent(input);

    return cv_calls_translate(keeps_name ? no_names : tool_names, tool, input);
}
