#include "policy/grant.h"

#include <string.h>

#include "base/names.h"
#include "base/path.h"
#include "policy/glob.h"
#include "policy/safe_commands.h"

enum {
    MAX_GRANT_BYTES = 400, /* an approval prompt must show all the rules */
    MAX_FLAGS_BYTES = 4000,
};

/* The prefix keeps a subcommand, as in "git status" or "npm test", but "ls src/" gives "ls". */
static char *suggest_prefix(const char *tool, const CvShellCommand *command)
{
    g_autoptr(GRegex) start =
        g_regex_new("^[\\w./+-]+(?: [a-z][a-z-]*)?(?= |$)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(start, command->text, 0, &match))
        return NULL;

    g_autofree char *prefix = g_match_info_fetch(match, 0);
    g_autoptr(CvReading) reading = cv_reading_new(command->words);

    /* A user who always allows "cat README" does not mean to allow "cat ~/.aws/credentials". */
    return g_strdup_printf("%s:cmd=%s *%s", tool, prefix,
                           reading ? ":" CV_READS_KEY "=" CV_READS_PROJECT : "");
}

static bool add_prefixes(GPtrArray *rules, const CvAction *action)
{
    g_autoptr(CvShellLine) line = cv_shell_line_parse(cv_action_shell_line(action));

    for (guint i = 0; i < line->commands->len; i++) {
        g_autofree char *text = suggest_prefix(action->tool, line->commands->pdata[i]);
        g_autoptr(CvRule) rule = text ? cv_rule_parse(text, action->directory, NULL) : NULL;

        if (!rule || !cv_rule_covers(rule, action, line->commands->pdata[i]))
            return false;
        if (!cv_names_contain(rules, text))
            g_ptr_array_add(rules, g_steal_pointer(&text));
    }
    return rules->len > 0 && !line->is_opaque;
}

/* The rule for just this part, with its path as the policy judges it. */
static char *suggest_exact(const CvPolicy *policy, CvAction part)
{
    g_autofree char *directory = cv_policy_original_path(policy, part.directory);
    g_autofree char *path =
        part.path_count > 0 ? cv_policy_original_path(policy, part.paths->resolved) : NULL;

    part.directory = directory;
    part.paths = &(CvActionPath){path, path};
    return cv_rule_suggest(&part);
}

/* Returns the owned pattern of the project, if `part` is on an ordinary file in it. */
static char *find_project_pattern(const CvPolicy *policy, const CvAction *part)
{
    g_autofree char *directory = cv_policy_original_path(policy, part->directory);
    g_autofree char *path = cv_policy_original_path(policy, part->paths->resolved);
    const char *project = cv_scope_project(cv_policy_scope(policy), directory);
    const char *below = cv_path_below(project, path);

    if (!below || strcmp(below, ".") == 0 || cv_policy_guard(policy, part) != CV_GUARD_NONE)
        return NULL;

    g_autofree char *escaped = cv_glob_escape_visibly(project);

    return g_build_filename(strcmp(project, directory) == 0 ? "." : escaped, "*", NULL);
}

static bool is_allowed(const CvPolicy *policy, const CvAction *part)
{
    return cv_policy_decide(policy, part).verdict == CV_VERDICT_ALLOW;
}

static char *suggest_like(const CvPolicy *policy, const CvAction *part)
{
    if (part->path_count == 0)
        return cv_glob_escape(part->tool);

    g_autofree char *project = find_project_pattern(policy, part);

    return project ? g_strdup_printf("%s:path=%s", part->tool, project)
                   : suggest_exact(policy, *part);
}

/* A harness can send a call of a built-in tool that lacks its command or its path. */
static bool lacks_subject(const CvAction *action)
{
    return action->path_key && action->path_count == 0 && !cv_action_shell_line(action);
}

GPtrArray *cv_grant_suggest(const CvPolicy *policy, const CvAction *action)
{
    GPtrArray *rules = g_ptr_array_new_with_free_func(g_free);

    if (lacks_subject(action))
        return rules;
    if (action->access == CV_ACCESS_SHELL) {
        if (!add_prefixes(rules, action)) {
            g_ptr_array_set_size(rules, 0);
            g_ptr_array_add(rules, suggest_exact(policy, *action));
        }
    } else {
        for (size_t index = 0; index < cv_action_part_count(action); index++) {
            CvAction part = cv_action_part(action, index);
            g_autofree char *rule = is_allowed(policy, &part) ? NULL : suggest_like(policy, &part);

            if (rule && !cv_names_contain(rules, rule))
                g_ptr_array_add(rules, g_steal_pointer(&rule));
        }
    }

    size_t bytes = 0;

    for (guint i = 0; i < rules->len; i++)
        bytes += strlen(rules->pdata[i]);
    if (bytes > MAX_GRANT_BYTES)
        g_ptr_array_set_size(rules, 0);
    return rules;
}

char *cv_grant_suggest_flags(const CvPolicy *policy, const CvAction *action)
{
    g_autoptr(GString) flags = g_string_new(NULL);

    for (size_t index = 0; index < cv_action_part_count(action); index++) {
        CvAction part = cv_action_part(action, index);

        if (action->path_count > 1 && is_allowed(policy, &part))
            continue;

        g_autofree char *rule = suggest_exact(policy, part);
        g_autofree char *quoted = g_shell_quote(rule);

        g_string_append_printf(flags, "%s--allow %s", flags->len ? " " : "", quoted);
    }
    return flags->len > MAX_FLAGS_BYTES || lacks_subject(action) ? NULL : g_strdup(flags->str);
}
