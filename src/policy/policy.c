#include "policy/policy.h"

#include <string.h>

#include "base/path.h"
#include "policy/glob.h"
#include "policy/safe_commands.h"

enum {
    MAX_FLAGS = 4 /* for more paths than that, the whole tool is suggested */
};

/* Threads read it without a lock, so a grant replaces an array and leaves the old one as it is. */
struct CvPolicy {
    _Atomic(CvSafety) safety;
    _Atomic(GPtrArray *) rules[CV_VERDICT_DENY + 1];
    GPtrArray *replaced; /* the old arrays, which a thread may still be reading */
    char *copies;        /* these two: see cv_policy_set_mirror */
    char *original;
};

CvPolicy *cv_policy_new(CvSafety safety)
{
    CvPolicy *policy = g_new0(CvPolicy, 1);

    policy->safety = safety;
    policy->replaced = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(policy->rules); i++)
        policy->rules[i] = g_ptr_array_new_with_free_func((GDestroyNotify)cv_rule_free);
    return policy;
}

void cv_policy_add(CvPolicy *policy, CvVerdict verdict, CvRule *rule)
{
    g_ptr_array_add(policy->rules[verdict], rule);
}

void cv_policy_set_mirror(CvPolicy *policy, const char *copies, const char *original)
{
    g_free(policy->copies);
    g_free(policy->original);
    policy->copies = g_strdup(copies);
    policy->original = g_strdup(original);
}

void cv_policy_get_mirror(const CvPolicy *policy, const char **copies, const char **original)
{
    *copies = policy->copies;
    *original = policy->original;
}

char *cv_policy_original_path(const CvPolicy *policy, const char *path)
{
    const char *below = policy->copies && path ? cv_path_below(policy->copies, path) : NULL;

    return below ? g_build_filename(policy->original, strchr(below, '/'), NULL) : g_strdup(path);
}

void cv_policy_grant(CvPolicy *policy, CvRule *rule)
{
    GPtrArray *old = policy->rules[CV_VERDICT_ALLOW];
    GPtrArray *extended = g_ptr_array_copy(old, NULL, NULL);

    g_ptr_array_add(extended, rule);
    g_ptr_array_set_free_func(old, NULL); /* the copy owns the rules now */
    g_ptr_array_add(policy->replaced, old);
    policy->rules[CV_VERDICT_ALLOW] = extended;
}

void cv_policy_set_safety(CvPolicy *policy, CvSafety safety)
{
    policy->safety = safety;
}

/* Threads see the change bit by bit, so what forbids comes first. */
void cv_policy_replace(CvPolicy *policy, CvPolicy *successor)
{
    for (size_t i = G_N_ELEMENTS(policy->rules); i-- > 0;) {
        g_ptr_array_add(policy->replaced, policy->rules[i]);
        policy->rules[i] = g_ptr_array_ref(successor->rules[i]);
    }
    policy->safety = successor->safety;
    cv_policy_free(successor);
}

/* The tool whose rules on paths bind `tool` too. Keeping read_file or write_file from a path would
 * be worth little if another tool could do the same there. */
static const char *kin_of(const char *tool)
{
    if (strcmp(tool, "read_multiple_files") == 0 || strcmp(tool, "search_files_content") == 0)
        return "read_file";
    return strcmp(tool, "edit_file") == 0 ? "write_file" : tool;
}

static bool names_a_path(const CvRule *rule)
{
    for (guint i = 0; i < rule->conditions->len; i++) {
        if (cv_rule_key_names(g_array_index(rule->conditions, CvCondition, i).key, "path"))
            return true;
    }
    return false;
}

static bool touches_kin(const CvRule *rule, CvAction part)
{
    part.tool = kin_of(part.tool);
    return names_a_path(rule) && cv_rule_touches(rule, &part);
}

/* An action with its paths as they are judged. It owns those. */
typedef CvAction Original;

static Original original_of(const CvPolicy *policy, const CvAction *action)
{
    Original original = *action;
    CvActionPath *paths = g_new(CvActionPath, action->path_count);

    for (size_t i = 0; i < action->path_count; i++)
        paths[i] = (CvActionPath){cv_policy_original_path(policy, action->paths[i].spelled),
                                  cv_policy_original_path(policy, action->paths[i].resolved)};
    original.paths = paths;
    original.directory = cv_policy_original_path(policy, action->directory);
    return original;
}

static void clear_original(Original *original)
{
    for (size_t i = 0; i < original->path_count; i++) {
        g_free(original->paths[i].spelled);
        g_free(original->paths[i].resolved);
    }
    g_free((CvActionPath *)original->paths);
    g_free((char *)original->directory);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Original, clear_original)

static const CvRule *find_touching(const GPtrArray *rules, const CvAction *action)
{
    for (size_t index = 0; index < cv_action_part_count(action); index++) {
        CvAction part = cv_action_part(action, index);

        for (guint i = 0; i < rules->len; i++) {
            if (cv_rule_touches(rules->pdata[i], &part) || touches_kin(rules->pdata[i], part))
                return rules->pdata[i];
        }
    }
    return NULL;
}

static bool any_covers(const GPtrArray *rules, const CvAction *part, const CvShellCommand *command)
{
    for (guint i = 0; i < rules->len; i++) {
        if (cv_rule_covers(rules->pdata[i], part, command))
            return true;
    }
    return false;
}

/* Different rules may cover the different commands of a line. */
static bool covers_each_command(const GPtrArray *rules, const CvAction *part)
{
    g_autoptr(CvShellLine) line = cv_shell_line_parse(cv_action_shell_line(part));

    for (guint i = 0; i < line->commands->len; i++) {
        if (!any_covers(rules, part, line->commands->pdata[i]))
            return false;
    }
    return line->commands->len > 0 && !line->is_opaque;
}

static bool is_covered(const GPtrArray *rules, const CvAction *action)
{
    for (size_t index = 0; index < cv_action_part_count(action); index++) {
        CvAction part = cv_action_part(action, index);

        if (!any_covers(rules, &part, NULL) &&
            !(part.access == CV_ACCESS_SHELL && covers_each_command(rules, &part)))
            return false;
    }
    return true;
}

static bool mode_allows(CvSafety safety, const CvAction *action)
{
    if (safety == CV_SAFETY_STRICT)
        return false;
    if (action->access == CV_ACCESS_SHELL)
        return safety != CV_SAFETY_DEFAULT && cv_shell_line_is_safe(cv_action_shell_line(action));
    return action->access != CV_ACCESS_WRITE;
}

static CvDecision decide(const CvPolicy *policy, const CvAction *action)
{
    const CvRule *denying = find_touching(policy->rules[CV_VERDICT_DENY], action);

    if (denying)
        return (CvDecision){CV_VERDICT_DENY, denying->text};
    if (policy->safety == CV_SAFETY_AUTONOMOUS ||
        is_covered(policy->rules[CV_VERDICT_ALLOW], action))
        return (CvDecision){CV_VERDICT_ALLOW, NULL};
    if (!find_touching(policy->rules[CV_VERDICT_ASK], action) &&
        mode_allows(policy->safety, action))
        return (CvDecision){CV_VERDICT_ALLOW, NULL};
    if (policy->safety == CV_SAFETY_RESTRICTED)
        return (CvDecision){CV_VERDICT_DENY, NULL};
    return (CvDecision){CV_VERDICT_ASK, NULL};
}

CvDecision cv_policy_decide(const CvPolicy *policy, const CvAction *action)
{
    g_auto(Original) original = original_of(policy, action);

    return decide(policy, &original);
}

bool cv_policy_hides(const CvPolicy *policy, const char *tool, const char *directory,
                     const char *resolved_path)
{
    g_autofree char *original = cv_policy_original_path(policy, resolved_path);
    g_autofree char *original_directory = cv_policy_original_path(policy, directory);
    CvActionPath path = {original, original};
    CvAction action = {.tool = tool,
                       .access = CV_ACCESS_READ,
                       .directory = original_directory,
                       .path_key = "path",
                       .paths = &path,
                       .path_count = 1};
    const CvRule *asking = find_touching(policy->rules[CV_VERDICT_ASK], &action);

    if (asking && names_a_path(asking))
        return decide(policy, &action).verdict != CV_VERDICT_ALLOW;
    return find_touching(policy->rules[CV_VERDICT_DENY], &action) != NULL;
}

static const char *find_path_rule(const GPtrArray *rules, const char *tool)
{
    for (guint i = 0; i < rules->len; i++) {
        const CvRule *rule = rules->pdata[i];

        if (names_a_path(rule) &&
            (cv_glob_matches(rule->tool, tool) || cv_glob_matches(rule->tool, kin_of(tool))))
            return rule->text;
    }
    return NULL;
}

const char *cv_policy_find_path_denial(const CvPolicy *policy, const char *tool)
{
    const char *denying = find_path_rule(policy->rules[CV_VERDICT_DENY], tool);

    if (denying || policy->safety == CV_SAFETY_AUTONOMOUS)
        return denying;
    return find_path_rule(policy->rules[CV_VERDICT_ASK], tool);
}

const GPtrArray *cv_policy_rules(const CvPolicy *policy, CvVerdict verdict)
{
    return policy->rules[verdict];
}

CvSafety cv_policy_safety(const CvPolicy *policy)
{
    return policy->safety;
}

char *cv_policy_suggest_flags(const CvAction *action)
{
    if (cv_action_part_count(action) > MAX_FLAGS)
        return g_strdup_printf("--allow %s", action->tool);

    GString *flags = g_string_new(NULL);

    for (size_t index = 0; index < cv_action_part_count(action); index++) {
        CvAction part = cv_action_part(action, index);
        g_autofree char *rule = cv_rule_suggest(&part);
        g_autofree char *quoted = g_shell_quote(rule);

        g_string_append_printf(flags, "%s--allow %s", index ? " " : "", quoted);
    }
    return g_string_free(flags, FALSE);
}

void cv_policy_free(CvPolicy *policy)
{
    if (!policy)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(policy->rules); i++)
        g_ptr_array_unref(policy->rules[i]);
    g_ptr_array_unref(policy->replaced);
    g_free(policy->copies);
    g_free(policy->original);
    g_free(policy);
}
