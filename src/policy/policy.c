#include "policy/policy.h"

#include <string.h>

#include "base/path.h"
#include "policy/glob.h"
#include "policy/guard.h"

/* Threads read it without a lock, so a grant replaces an array and leaves the old one as it is. */
struct CvPolicy {
    _Atomic(CvSafety) safety;
    _Atomic(GPtrArray *) rules[CV_VERDICT_DENY + 1];
    GPtrArray *replaced; /* the old arrays, which a thread may still be reading */
    char *copies;        /* these two: see cv_policy_set_mirror */
    char *original;
    CvScope scope;
};

CvPolicy *cv_policy_new(CvSafety safety)
{
    CvPolicy *policy = g_new0(CvPolicy, 1);

    policy->safety = safety;
    cv_scope_init(&policy->scope);
    policy->replaced = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(policy->rules); i++)
        policy->rules[i] = g_ptr_array_new_with_free_func((GDestroyNotify)cv_rule_free);
    return policy;
}

void cv_policy_add(CvPolicy *policy, CvVerdict verdict, CvRule *rule)
{
    g_ptr_array_add(policy->rules[verdict], rule);
}

CvScope *cv_policy_scope(const CvPolicy *policy)
{
    return (CvScope *)&policy->scope;
}

void cv_policy_set_mirror(CvPolicy *policy, const char *copies, const char *original)
{
    g_free(policy->copies);
    g_free(policy->original);
    policy->copies = g_strdup(copies);
    policy->original = g_strdup(original);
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

/* Threads can see a partial change, so the rules that forbid are replaced first. */
void cv_policy_replace(CvPolicy *policy, CvPolicy *successor)
{
    for (size_t i = G_N_ELEMENTS(policy->rules); i-- > 0;) {
        g_ptr_array_add(policy->replaced, policy->rules[i]);
        policy->rules[i] = g_ptr_array_ref(successor->rules[i]);
    }
    policy->safety = successor->safety;
    cv_policy_free(successor);
}

/* Returns the tool whose path rules also apply to `tool`. Keeping read_file or write_file from a
 * path would be worth little if another tool could do the same there. */
static const char *governing_tool(const char *tool)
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

static bool touches_governing_tool(const CvRule *rule, CvAction part)
{
    part.tool = governing_tool(part.tool);
    return names_a_path(rule) && cv_rule_touches(rule, &part);
}

/* A copy of an action, with owned paths as cv_policy_original_path gives them. */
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
            if (cv_rule_touches(rules->pdata[i], &part) ||
                touches_governing_tool(rules->pdata[i], part))
                return rules->pdata[i];
        }
    }
    return NULL;
}

static const CvRule *find_touching_path(const GPtrArray *rules, const CvAction *part)
{
    for (guint i = 0; i < rules->len; i++) {
        if (names_a_path(rules->pdata[i]) && cv_rule_touches(rules->pdata[i], part))
            return rules->pdata[i];
    }
    return NULL;
}

CvGuard cv_policy_guard(const CvPolicy *policy, const CvAction *action)
{
    g_auto(Original) original = original_of(policy, action);

    return cv_guard_of(&policy->scope, &original);
}

static bool any_covers(const CvPolicy *policy, const CvAction *part, const CvShellCommand *command,
                       CvUse use)
{
    const GPtrArray *rules = policy->rules[CV_VERDICT_ALLOW];

    for (guint i = 0; i < rules->len; i++) {
        if (cv_rule_covers(rules->pdata[i], part, command) &&
            cv_guard_is_meant(&policy->scope, rules->pdata[i], part, use))
            return true;
    }
    return false;
}

/* Different rules may cover the different commands of a line. */
static bool covers_each_command(const CvPolicy *policy, const CvAction *part)
{
    g_autoptr(CvShellLine) line = cv_shell_line_parse(cv_action_shell_line(part));

    for (guint i = 0; i < line->commands->len; i++) {
        if (!any_covers(policy, part, line->commands->pdata[i], CV_USE_READ))
            return false;
    }
    return line->commands->len > 0 && !line->is_opaque;
}

static bool is_covered(const CvPolicy *policy, const CvAction *part)
{
    return any_covers(policy, part, NULL, CV_USE_READ) ||
           (part->access == CV_ACCESS_SHELL && covers_each_command(policy, part));
}

CvDecision cv_policy_decide_file(const CvPolicy *policy, const char *directory,
                                 const CvFileUse *file)
{
    static const char *const tools[] = {[CV_USE_LIST] = "list_directory",
                                        [CV_USE_READ] = "read_file",
                                        [CV_USE_FOUND] = "read_file",
                                        [CV_USE_WRITE] = "write_file"};
    CvAction action = {.tool = tools[file->use],
                       .access = file->use == CV_USE_WRITE ? CV_ACCESS_WRITE : CV_ACCESS_READ,
                       .directory = directory,
                       .path_key = "path",
                       .paths = &file->path,
                       .path_count = 1};
    g_auto(Original) part = original_of(policy, &action);
    const CvRule *denying = find_touching_path(policy->rules[CV_VERDICT_DENY], &part);
    CvGuard guard = cv_guard_of(&policy->scope, &part);

    if (denying)
        return (CvDecision){.verdict = CV_VERDICT_DENY, .rule = denying->text};
    if ((guard == CV_GUARD_NONE && !find_touching_path(policy->rules[CV_VERDICT_ASK], &part)) ||
        policy->safety == CV_SAFETY_AUTONOMOUS || any_covers(policy, &part, NULL, file->use))
        return (CvDecision){.verdict = CV_VERDICT_ALLOW};
    return (CvDecision){.verdict = CV_VERDICT_ASK, .guard = guard};
}

/* The strictest decision on the files of a command. */
static CvDecision decide_files(const CvPolicy *policy, const CvAction *action)
{
    CvDecision strictest = {.verdict = CV_VERDICT_ALLOW};

    for (guint i = 0; action->files && i < action->files->uses->len; i++) {
        CvDecision decision = cv_policy_decide_file(
            policy, action->directory, &g_array_index(action->files->uses, CvFileUse, i));

        if (decision.verdict > strictest.verdict)
            strictest = decision;
    }
    return strictest;
}

static bool mode_allows(CvSafety safety, const CvAction *action)
{
    if (safety == CV_SAFETY_STRICT)
        return false;
    if (action->access == CV_ACCESS_SHELL)
        return safety != CV_SAFETY_DEFAULT && action->files && action->files->is_safe;
    return action->access != CV_ACCESS_WRITE;
}

static CvDecision decide(const CvPolicy *policy, const CvAction *action)
{
    const CvRule *denying = find_touching(policy->rules[CV_VERDICT_DENY], action);
    CvDecision files = decide_files(policy, action);
    CvVerdict unapproved =
        policy->safety == CV_SAFETY_RESTRICTED ? CV_VERDICT_DENY : CV_VERDICT_ASK;

    if (denying)
        return (CvDecision){.verdict = CV_VERDICT_DENY, .rule = denying->text};
    if (files.verdict == CV_VERDICT_DENY || policy->safety == CV_SAFETY_AUTONOMOUS)
        return files;
    for (size_t index = 0; index < cv_action_part_count(action); index++) {
        CvAction part = cv_action_part(action, index);
        CvGuard guard = action->files ? files.guard : cv_guard_of(&policy->scope, &part);

        if (!is_covered(policy, &part) &&
            (guard != CV_GUARD_NONE || files.verdict != CV_VERDICT_ALLOW ||
             find_touching(policy->rules[CV_VERDICT_ASK], &part) ||
             !mode_allows(policy->safety, &part)))
            return (CvDecision){.verdict = unapproved, .guard = guard};
    }
    return (CvDecision){.verdict = CV_VERDICT_ALLOW};
}

CvDecision cv_policy_decide(const CvPolicy *policy, const CvAction *action)
{
    g_auto(Original) original = original_of(policy, action);

    return decide(policy, &original);
}

static bool covers_found_file(const CvPolicy *policy, const CvAction *part)
{
    CvAction governing = *part;

    governing.tool = governing_tool(part->tool);
    return any_covers(policy, part, NULL, CV_USE_FOUND) ||
           any_covers(policy, &governing, NULL, CV_USE_FOUND);
}

bool cv_policy_hides(const CvPolicy *policy, const char *tool, const char *directory,
                     const char *resolved_path)
{
    CvActionPath path = {(char *)resolved_path, (char *)resolved_path};
    g_auto(Original) part = original_of(policy, &(CvAction){.tool = tool,
                                                            .access = CV_ACCESS_READ,
                                                            .directory = directory,
                                                            .path_key = "path",
                                                            .paths = &path,
                                                            .path_count = 1});
    const CvRule *asking = find_touching(policy->rules[CV_VERDICT_ASK], &part);

    if (find_touching(policy->rules[CV_VERDICT_DENY], &part))
        return true;
    if (policy->safety == CV_SAFETY_AUTONOMOUS)
        return false;
    if (cv_guard_of(&policy->scope, &part) == CV_GUARD_SECRET)
        return !covers_found_file(policy, &part);
    return asking && names_a_path(asking) && !is_covered(policy, &part);
}

bool cv_policy_hides_link(const CvPolicy *policy, const char *directory, const char *base,
                          const CvActionPath *path)
{
    CvFileUse target = {{path->resolved, path->resolved}, CV_USE_FOUND};
    CvFileUse named = {{path->spelled, path->spelled}, CV_USE_FOUND};
    CvDecision decision = cv_policy_decide_file(policy, directory, &target);

    if (decision.verdict == CV_VERDICT_ALLOW || strcmp(path->spelled, path->resolved) == 0)
        return false;
    if (decision.guard == CV_GUARD_OUTSIDE)
        return !cv_path_below(base, path->resolved);
    /* The team file asked for this name, so a rule that also matches the name is ignored. */
    return !decision.rule || decision.rule != cv_policy_decide_file(policy, directory, &named).rule;
}

static const char *find_path_rule(const GPtrArray *rules, const char *tool)
{
    for (guint i = 0; i < rules->len; i++) {
        const CvRule *rule = rules->pdata[i];

        if (names_a_path(rule) && (cv_glob_matches(rule->tool, tool) ||
                                   cv_glob_matches(rule->tool, governing_tool(tool))))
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

void cv_policy_free(CvPolicy *policy)
{
    if (!policy)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(policy->rules); i++)
        g_ptr_array_unref(policy->rules[i]);
    g_ptr_array_unref(policy->replaced);
    g_free(policy->copies);
    g_free(policy->original);
    cv_scope_clear(&policy->scope);
    g_free(policy);
}
