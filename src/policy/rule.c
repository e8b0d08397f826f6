#include "policy/rule.h"

#include <string.h>

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "policy/glob.h"
#include "policy/shell_match.h"

enum {
    MAX_SUGGESTED_CHARACTERS = 200
};

/* A colon starts a condition only before "name=", so that a pattern can hold a URL. */
static const char condition_start[] = "(?<!\\\\):\\s*(?=[A-Za-z_][\\w-]*=)";

static char *anchor_pattern(const char *pattern, const char *directory)
{
    if (g_str_has_prefix(pattern, "~/")) {
        g_autofree char *home = cv_glob_escape(g_get_home_dir());

        return cv_path_absolute(home, pattern + strlen("~/"));
    }
    if (!g_str_has_prefix(pattern, "./") && !g_str_has_prefix(pattern, "../"))
        return g_strdup(pattern);

    g_autofree char *base = cv_glob_escape(directory);

    return cv_path_absolute(base, pattern);
}

static char *follow_links(const char *pattern, const char *directory)
{
    size_t length = cv_glob_literal_length(pattern);

    while (pattern[length] && length > 0 && pattern[length] != '/')
        length--;

    g_autofree char *fixed = cv_glob_unescape(pattern, length);
    g_autofree char *resolved = length > 0 ? cv_path_resolve(directory, fixed, NULL) : NULL;

    if (!resolved)
        return g_strdup(pattern);

    g_autofree char *escaped = cv_glob_escape(resolved);

    return g_strconcat(escaped, pattern + length, NULL);
}

static void clear_condition(void *data)
{
    CvCondition *condition = data;

    g_free(condition->key);
    g_free(condition->pattern);
    g_free(condition->path_pattern);
    g_free(condition->linked_pattern);
}

/* These look right and would never match. */
static bool check_spelling(const char *key, const char *pattern, GError **error)
{
    bool is_path = cv_rule_key_names(key, "path") || cv_rule_key_names(key, "cwd");

    if (!is_path && !cv_rule_key_names(key, "cmd"))
        return true;
    if (pattern[0] == ' ')
        return cv_fail(error, "remove the space after '='");
    if (g_regex_match_simple("^([\"'])[^\"']*\\1$", pattern, G_REGEX_RAW, 0))
        return cv_fail(error, "remove the quotes after '=', or put them around the whole rule");
    if (is_path && pattern[0] == '$')
        return cv_fail(error, "variables are not expanded in a rule; start a path with ./ or ~/");
    return true;
}

static bool add_condition(CvRule *rule, const char *text, const char *directory, GError **error)
{
    size_t key_length = strcspn(text, "=");
    const char *pattern = text + key_length + 1;
    g_autofree char *key = g_strndup(text, key_length);
    g_autofree char *contents =
        g_strconcat(pattern, g_str_has_suffix(pattern, "/") ? "*" : "", NULL);

    if (!cv_glob_check(pattern, error) || !check_spelling(key, pattern, error))
        return false;

    CvCondition condition = {.key = g_steal_pointer(&key),
                             .pattern = g_strdup(pattern),
                             .path_pattern = anchor_pattern(contents, directory)};

    condition.linked_pattern = follow_links(condition.path_pattern, directory);
    g_array_append_val(rule->conditions, condition);
    return cv_glob_check(condition.path_pattern, error) &&
           cv_glob_check(condition.linked_pattern, error);
}

/* A rule that could never match is refused, as a deny rule would fail in silence. */
static bool check_tool(const char *tool, GError **error)
{
    if (!*tool || strpbrk(tool, " (=,") || (strchr(tool, ':') && !g_str_has_prefix(tool, "mcp:")))
        return cv_fail(error,
                       "write one TOOL or TOOL:ARGUMENT=PATTERN, such as 'shell:cmd=git log*'");
    return cv_glob_check(tool, error);
}

CvRule *cv_rule_parse(const char *text, const char *directory, GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple(condition_start, text, G_REGEX_RAW, 0);
    CvRule *rule = g_new(CvRule, 1);

    *rule = (CvRule){.text = g_strdup(text),
                     .tool = g_strstrip(g_strdup(parts[0] ? parts[0] : "")),
                     .conditions = g_array_new(FALSE, FALSE, sizeof(CvCondition))};
    g_array_set_clear_func(rule->conditions, clear_condition);

    bool is_sound = check_tool(rule->tool, error);

    for (size_t i = 1; is_sound && parts[i]; i++)
        is_sound = add_condition(rule, parts[i], directory, error);
    if (!is_sound)
        g_clear_pointer(&rule, cv_rule_free);
    return rule;
}

void cv_rule_free(CvRule *rule)
{
    g_array_unref(rule->conditions);
    g_free(rule->text);
    g_free(rule->tool);
    g_free(rule);
}

static const char *usual_key(const char *key)
{
    if (strcmp(key, "command") == 0)
        return "cmd";
    if (strcmp(key, "urls") == 0)
        return "url";
    return strcmp(key, "paths") == 0 ? "path" : key;
}

bool cv_rule_key_names(const char *key, const char *name)
{
    return name && strcmp(usual_key(key), usual_key(name)) == 0;
}

static const char *shell_text(const CvAction *action)
{
    return action->access == CV_ACCESS_SHELL ? cv_json_get_text(action->arguments, "cmd") : NULL;
}

static bool path_matches(const char *pattern, const char *path, const char *directory)
{
    const char *relative = cv_path_below(directory, path);

    return cv_glob_matches(pattern, path) || (relative && cv_glob_matches(pattern, relative));
}

/* With `every`, a list matches if all its items do; without, if one does. */
static bool value_matches(const char *pattern, const json_t *value, bool every)
{
    if (!value)
        return false;
    /* A pattern would see only what comes before the NUL. */
    if (cv_json_has_nul(value))
        return !every;
    if (json_is_string(value))
        return cv_glob_matches(pattern, json_string_value(value));
    if (json_array_size(value) == 0) {
        g_autofree char *text = cv_json_dump(value);

        return cv_glob_matches(pattern, text);
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (value_matches(pattern, json_array_get(value, i), every) != every)
            return !every;
    }
    return every;
}

/* covey's fetch takes `urls` and an MCP server's one `url`, and a rule must bind both. */
static bool argument_matches(const CvCondition *condition, const CvAction *action, bool every)
{
    if (!cv_rule_key_names(condition->key, "url"))
        return value_matches(condition->pattern, json_object_get(action->arguments, condition->key),
                             every);

    g_autoptr(json_t) urls = json_pack("[O* O*]", json_object_get(action->arguments, "url"),
                                       json_object_get(action->arguments, "urls"));

    return json_array_size(urls) > 0 && value_matches(condition->pattern, urls, every);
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
    if (shell_text(action) && cv_rule_key_names(condition->key, "cmd"))
        return command ? cv_shell_command_is_covered(condition->pattern, command)
                       : covers_line(condition->pattern, shell_text(action));
    return argument_matches(condition, action, true);
}

/* Whoever denies a folder means what is in it too. */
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
    if (shell_text(action) && cv_rule_key_names(condition->key, "cmd"))
        return cv_shell_line_is_touched(condition->pattern, shell_text(action));
    return argument_matches(condition, action, false);
}

static bool runs_elsewhere(const CvAction *action)
{
    return shell_text(action) && action->path_count > 0 &&
           !cv_path_below(action->directory, action->paths->resolved);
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
    /* Whoever allows "rm *.o" means here; `cwd` must not be a way around that. */
    return !is_narrow || names_directory || !runs_elsewhere(action);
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

/* Returns false if the value would not survive being shown on one line and pasted back. */
static bool append_condition(GString *rule, const char *key, const char *value)
{
    g_autofree char *shown = cv_text_one_line(value, MAX_SUGGESTED_CHARACTERS);
    g_autofree char *pattern = cv_glob_escape(value);

    /* Unescaped, a folder called "~" would be read as the home folder. */
    g_string_append_printf(rule, ":%s=%s%s", usual_key(key), value[0] == '~' ? "\\" : "", pattern);
    return strcmp(shown, value) == 0 && check_spelling(key, pattern, NULL);
}

char *cv_rule_suggest(const CvAction *action)
{
    g_autoptr(GString) rule = g_string_new(action->tool);
    const char *command = shell_text(action);
    bool is_usable = !command || append_condition(rule, "cmd", command);

    if (action->path_count > 0 && (!command || runs_elsewhere(action)))
        is_usable &= append_condition(rule, action->path_key,
                                      cv_path_shortest(action->directory, action->paths->resolved));
    return g_strdup(is_usable ? rule->str : action->tool);
}
