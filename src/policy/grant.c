#include "policy/grant.h"

#include <string.h>

#include "base/names.h"
#include "policy/glob.h"
#include "policy/rule.h"

/* "git status" and "npm test" are commands of their own; "ls src/" is only "ls". */
static char *suggest_prefix(const char *tool, const CvShellCommand *command)
{
    g_autoptr(GRegex) start =
        g_regex_new("^[\\w./+-]+(?: [a-z][a-z-]*)?(?= |$)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(start, command->text, 0, &match))
        return NULL;

    g_autofree char *prefix = g_match_info_fetch(match, 0);

    return g_strdup_printf("%s:cmd=%s *", tool, prefix);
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

GPtrArray *cv_grant_suggest(const CvAction *action)
{
    GPtrArray *rules = g_ptr_array_new_with_free_func(g_free);

    if (action->access != CV_ACCESS_SHELL) {
        g_ptr_array_add(rules, cv_glob_escape(action->tool));
    } else if (!add_prefixes(rules, action)) {
        g_autofree char *exact = cv_rule_suggest(action);

        g_ptr_array_set_size(rules, 0);
        if (strcmp(exact, action->tool) != 0)
            g_ptr_array_add(rules, g_steal_pointer(&exact));
    }
    return rules;
}
