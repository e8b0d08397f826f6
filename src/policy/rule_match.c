/* Matches a rule against an action: cv_rule_covers and cv_rule_touches. */
#include <string.h>

#include "base/path.h"
#include "policy/glob.h"
#include "policy/rule.h"
#include "policy/shell_match.h"

/* How much of a list a pattern must match. */
typedef enum {
    EVERY_ITEM,
    ANY_ITEM,
} Extent;

static bool path_matches(const char *pattern, const char *path, const char *directory)
{
    const char *relative = cv_path_below(directory, path);

    return cv_glob_matches(pattern, path) || (relative && cv_glob_matches(pattern, relative));
}

static bool value_matches(const char *pattern, const json_t *value, Extent extent)
{
    size_t matching = 0;

    if (!value)
        return false;
    /* A pattern would see only what comes before the NUL, so the text could be anything. */
    if (cv_json_has_nul(value))
        return extent == ANY_ITEM;
    if (json_is_string(value))
        return cv_glob_matches(pattern, json_string_value(value));
    if (json_array_size(value) == 0) {
        g_autofree char *text = cv_json_dump(value);

        return cv_glob_matches(pattern, text);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        matching += value_matches(pattern, json_array_get(value, i), extent);
    return extent == ANY_ITEM ? matching > 0 : matching == json_array_size(value);
}

/* covey's fetch takes `urls`, and an MCP server's takes `url`. A rule must apply to both. */
static bool argument_matches(const CvCondition *condition, const CvAction *action, Extent extent)
{
    if (!cv_rule_key_names(condition->key, "url"))
        return value_matches(condition->pattern, json_object_get(action->arguments, condition->key),
                             extent);

    g_autoptr(json_t) urls = json_pack("[O* O*]", json_object_get(action->arguments, "url"),
                                       json_object_get(action->arguments, "urls"));

    return json_array_size(urls) > 0 && value_matches(condition->pattern, urls, extent);
}

/* A wildcard could stand for anything, so a whole line is covered only exactly, or by "*". */
static bool covers_line(const char *pattern, const char *text)
{
    bool is_exact = pattern[cv_glob_literal_length(pattern)] == '\0';

    return strcmp(pattern, "*") == 0 || (is_exact && cv_glob_matches(pattern, text));
}

static bool condition_covers(const CvCondition *condition, const CvAction *action,
                             const CvShellCommand *command)
{
    if (cv_rule_key_names(condition->key, action->path_key))
        return action->path_count > 0 &&
               path_matches(condition->path_pattern, action->paths->resolved, action->directory);
    if (cv_action_shell_line(action) && cv_rule_key_names(condition->key, "cmd"))
        return command ? cv_shell_command_is_covered(condition->pattern, command)
                       : covers_line(condition->pattern, cv_action_shell_line(action));
    if (cv_action_shell_line(action) && strcmp(condition->key, CV_READS_KEY) == 0)
        return action->files && action->files->is_foreseen &&
               cv_glob_matches(condition->pattern, CV_READS_PROJECT);
    return argument_matches(condition, action, EVERY_ITEM);
}

/* A rule that denies a folder also denies what is in it. */
static bool holds(const char *pattern, const char *path, const char *directory)
{
    g_autofree char *contents = g_strconcat(pattern, "/*", NULL);

    return path_matches(pattern, path, directory) || path_matches(contents, path, directory);
}

static bool condition_touches(const CvCondition *condition, const CvAction *action)
{
    const CvActionPath *path = action->paths;

    if (cv_rule_key_names(condition->key, action->path_key))
        return action->path_count > 0 &&
               (holds(condition->path_pattern, path->resolved, action->directory) ||
                holds(condition->path_pattern, path->spelled, action->directory) ||
                holds(condition->linked_pattern, path->resolved, action->directory));
    if (cv_action_shell_line(action) && cv_rule_key_names(condition->key, "cmd"))
        return cv_shell_line_is_touched(condition->pattern, cv_action_shell_line(action));
    return argument_matches(condition, action, ANY_ITEM);
}

static bool names_tool(const CvRule *rule, const CvAction *action)
{
    if (!g_str_has_prefix(rule->tool, "mcp:"))
        return cv_glob_matches(rule->tool, action->tool);
    for (const char *const *name = action->rule_names; name && *name; name++) {
        if (cv_glob_matches(rule->tool, *name))
            return true;
    }
    return false;
}

bool cv_rule_covers(const CvRule *rule, const CvAction *action, const CvShellCommand *command)
{
    bool names_directory = false;
    bool is_narrow = false;

    if (!names_tool(rule, action))
        return false;
    for (guint i = 0; i < rule->conditions->len; i++) {
        const CvCondition *condition = &g_array_index(rule->conditions, CvCondition, i);

        if (!condition_covers(condition, action, command))
            return false;
        names_directory |= cv_rule_key_names(condition->key, action->path_key);
        is_narrow |= strcmp(condition->pattern, "*") != 0;
    }
    /* A rule that allows "rm *.o" means in this directory. `cwd` must not get around that. */
    return !is_narrow || names_directory || !cv_action_runs_elsewhere(action);
}

bool cv_rule_touches(const CvRule *rule, const CvAction *action)
{
    if (!names_tool(rule, action))
        return false;
    for (guint i = 0; i < rule->conditions->len; i++) {
        if (!condition_touches(&g_array_index(rule->conditions, CvCondition, i), action))
            return false;
    }
    return true;
}
