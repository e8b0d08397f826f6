/* A rule's text: reading it, and writing one for an action. rule_match.c applies rules. */
#include "policy/rule.h"

#include <string.h>

#include "base/error.h"
#include "base/path.h"
#include "policy/glob.h"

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

/* Refuses patterns that look right but would never match. */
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
    g_autoptr(CvRule) rule = g_new(CvRule, 1);

    *rule = (CvRule){.text = g_strdup(text),
                     .tool = g_strstrip(g_strdup(parts[0] ? parts[0] : "")),
                     .conditions = g_array_new(FALSE, FALSE, sizeof(CvCondition))};
    g_array_set_clear_func(rule->conditions, clear_condition);
    if (!check_tool(rule->tool, error))
        return NULL;
    for (size_t i = 1; parts[i]; i++) {
        if (!add_condition(rule, parts[i], directory, error))
            return NULL;
    }
    return g_steal_pointer(&rule);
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

static void append_condition(GString *rule, const char *key, const char *value)
{
    g_autofree char *pattern = cv_glob_escape_visibly(value);
    /* Unescaped, these would be read as the home folder, or refused as a mistake. */
    bool needs_escape = *value && strchr("~$\"'", *value);

    g_string_append_printf(rule, ":%s=%s%s", usual_key(key), needs_escape ? "\\" : "", pattern);
}

char *cv_rule_suggest(const CvAction *action)
{
    GString *rule = g_string_new(action->tool);
    const char *command = cv_action_shell_line(action);

    if (command)
        append_condition(rule, "cmd", command);
    if (action->path_count > 0 && (!command || cv_action_runs_elsewhere(action)))
        append_condition(rule, action->path_key,
                         cv_path_shortest(action->directory, action->paths->resolved));
    return g_string_free(rule, FALSE);
}
