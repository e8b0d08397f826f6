/* Shell lines and permission rules. */
#include <string.h>

#include "policy/glob.h"
#include "policy/grant.h"
#include "policy/policy.h"
#include "policy/safe_commands.h"
#include "policy/shell_match.h"
#include "targets.h"

static const char directory[] = "/no/such/project";

static CvVerdict decide(const CvAction *action, const GPtrArray *allowed)
{
    CvPolicy *policy = cv_policy_new(CV_SAFETY_STRICT);

    for (guint i = 0; i < allowed->len; i++) {
        CvRule *rule = cv_rule_parse(allowed->pdata[i], directory, NULL);

        g_assert_nonnull(rule);
        cv_policy_add(policy, CV_VERDICT_ALLOW, rule);
    }

    CvVerdict verdict = cv_policy_decide(policy, action).verdict;

    cv_policy_free(policy);
    return verdict;
}

/* A rule that covey offers to the user must parse, and let the call through. */
static void assert_suggestions_work(const CvAction *action)
{
    CvPolicy *strict = cv_policy_new(CV_SAFETY_STRICT);
    g_autoptr(GPtrArray) grants = cv_grant_suggest(strict, action);
    g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);

    cv_policy_free(strict);
    g_ptr_array_add(flags, cv_rule_suggest(action));
    g_assert_cmpint(decide(action, flags), ==, CV_VERDICT_ALLOW);
    if (grants->len > 0)
        g_assert_cmpint(decide(action, grants), ==, CV_VERDICT_ALLOW);
}

/* GLib's splitter is a second opinion on the words. */
static void assert_words_are_exact(const CvShellCommand *command)
{
    g_auto(GStrv) words = NULL;

    if (strpbrk(command->text, "#\n$") || !g_shell_parse_argv(command->text, NULL, &words, NULL))
        return;
    g_assert_cmpuint(g_strv_length(words), ==, command->words->len);
    for (guint i = 0; words[i]; i++)
        g_assert_cmpstr(words[i], ==, command->words->pdata[i]);
}

static void assert_denial_finds(const char *line, const CvShellCommand *command)
{
    g_autofree char *pattern = cv_glob_escape(command->text);

    g_assert_true(cv_shell_line_is_touched(pattern, line));
}

void cv_fuzz_shell(const GString *input)
{
    g_autofree char *text = g_utf8_make_valid(input->str, -1);
    g_autoptr(CvShellLine) line = cv_shell_line_parse(text);
    g_autoptr(json_t) arguments = json_pack("{ss}", "cmd", text);
    CvAction action = {"shell", CV_ACCESS_SHELL, arguments, directory, .path_key = "cwd"};

    for (guint i = 0; !line->is_opaque && i < line->commands->len; i++)
        assert_words_are_exact(line->commands->pdata[i]);
    if (line->commands->len > 0)
        assert_denial_finds(text, line->commands->pdata[line->commands->len - 1]);
    if (cv_shell_line_is_safe(text)) {
        g_autoptr(CvReading) reading =
            cv_reading_new(((CvShellCommand *)line->commands->pdata[0])->words);

        g_assert_nonnull(reading);
        g_assert_false(line->is_opaque);
    }
    assert_suggestions_work(&action);
}

/* What a rule would allow, the same rule as a denial must stop. */
static void assert_denial_is_wider(const CvRule *rule, const CvAction *action)
{
    bool touches = cv_rule_touches(rule, action);

    g_assert_true(touches || !cv_rule_covers(rule, action, NULL));
}

static void try_rule(const char *text, const char *value)
{
    g_autoptr(json_t) arguments =
        json_pack("{ss ss s[s]}", "cmd", value, "path", value, "urls", value);
    g_autofree char *absolute = g_canonicalize_filename(value, directory);
    CvActionPath path = {absolute, absolute};
    CvAction shell = {"shell", CV_ACCESS_SHELL, arguments, directory, .path_key = "cwd"};
    CvAction write = {"write_file", CV_ACCESS_WRITE, arguments,      directory,
                      "path",       &path,           .path_count = 1};
    g_autoptr(GError) error = NULL;
    CvRule *rule = cv_rule_parse(text, directory, &error);

    g_assert_true(!rule != !error);
    if (rule) {
        assert_denial_is_wider(rule, &shell);
        assert_denial_is_wider(rule, &write);
        cv_rule_free(rule);
    }
    assert_suggestions_work(&write);
}

/* The first line is a rule, and the rest a value to hold it against. */
void cv_fuzz_rule(const GString *input)
{
    g_autofree char *text = g_utf8_make_valid(input->str, -1);
    char *newline = strchrnul(text, '\n');
    const char *value = *newline ? newline + 1 : "";
    g_autofree char *escaped = cv_glob_escape(value);

    *newline = '\0';
    g_assert_true(cv_glob_check(escaped, NULL) && cv_glob_matches(escaped, value));
    try_rule(text, value);
}
