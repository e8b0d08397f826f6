#include "harness/opencode_rules.h"

#include <string.h>

#include "base/error.h"
#include "harness/calls.h"
#include "harness/launch.h"
#include "harness/opencode_paths.h"
#include "policy/glob.h"

/* One of opencode's permissions, and the tools of covey that it stands for. */
typedef struct {
    const char *name;
    const char *tool;
    const char *lesser_tool; /* one whose work it does as well, or NULL */
    const char *parameters[6];
    bool has_paths; /* its patterns are matched against the path */
} Permission;

static const Permission permissions[] = {
    {"read", "read_file", "list_directory", {"path", "line", "offset", "limit"}, true},
    {"edit",
     "write_file",
     "edit_file",
     {"path", "content", "edits", "oldString", "newString"},
     true},
    {"grep", "search_files_content", NULL, {"path", "query", "include"}, false},
    {"glob", "directory_tree", NULL, {"path", "pattern"}, false},
    {"todowrite", "update_todos", NULL, {"todos"}, false},
    {"webfetch", "fetch", NULL, {"url", "urls", "format", "timeout"}, false},
    {"websearch", "web_search", NULL, {"query"}, false},
};

/* With a single star opencode would hide the tool, and a call to it would lose its arguments. */
static const char everything[] = "**";

static bool names_tool(const CvRule *rule, const char *tool)
{
    return tool && cv_glob_matches(rule->tool, tool);
}

static const CvCondition *condition_at(const CvRule *rule, guint index)
{
    return &g_array_index(rule->conditions, CvCondition, index);
}

/* Whether its conditions, if it has any, hold for every value. */
static bool is_total(const CvRule *rule)
{
    for (guint i = 0; i < rule->conditions->len; i++) {
        if (strcmp(condition_at(rule, i)->pattern, "*") != 0)
            return false;
    }
    return true;
}

static bool has_parameter(const Permission *permission, const char *key)
{
    for (const char *const *name = permission->parameters; *name; name++) {
        if (cv_rule_key_names(key, *name))
            return true;
    }
    return false;
}

/* A condition on an argument that the tool lacks never holds. */
static bool can_match(const CvRule *rule, const Permission *permission)
{
    for (guint i = 0; i < rule->conditions->len; i++) {
        if (!has_parameter(permission, condition_at(rule, i)->key))
            return false;
    }
    return true;
}

/* Whether the rule may match some call. One about reading certain files binds searches too. */
static bool can_touch(const CvRule *rule, const Permission *permission)
{
    bool binds_search = rule->conditions->len > 0 && names_tool(rule, "read_file") &&
                        strcmp(permission->tool, "search_files_content") == 0;

    return can_match(rule, permission) && (binds_search || names_tool(rule, permission->tool) ||
                                           names_tool(rule, permission->lesser_tool));
}

/* Prefers a rule that touches every call to one that touches some. */
static const CvRule *find_touching(const GPtrArray *rules, const Permission *permission)
{
    const CvRule *found = NULL;

    for (guint i = 0; i < rules->len; i++) {
        const CvRule *rule = rules->pdata[i];

        if (can_touch(rule, permission) && (!found || is_total(rule)))
            found = rule;
    }
    return found;
}

static bool has_total_allowance(const CvPolicy *policy, const Permission *permission)
{
    const GPtrArray *rules = cv_policy_rules(policy, CV_VERDICT_ALLOW);

    for (guint i = 0; i < rules->len; i++) {
        const CvRule *rule = rules->pdata[i];

        if (names_tool(rule, permission->tool) && can_match(rule, permission) && is_total(rule))
            return true;
    }
    return cv_policy_safety(policy) == CV_SAFETY_AUTONOMOUS;
}

static bool only_reads(const Permission *permission)
{
    g_autoptr(json_t) call = cv_call_new(permission->tool, NULL);

    return cv_call_action(call, NULL).access == CV_ACCESS_READ;
}

static void note_wider_refusal(CvLaunch *launch, const char *kind, const CvRule *rule,
                               const Permission *permission)
{
    if (!is_total(rule) || !names_tool(rule, permission->tool))
        cv_launch_note(launch,
                       "opencode cannot apply the %s rule '%s' to just the calls that it "
                       "names, so it holds for all of %s",
                       kind, rule->text, permission->tool);
}

static bool mode_allows(const CvPolicy *policy, const Permission *permission, CvLaunch *launch)
{
    const CvRule *asking = find_touching(cv_policy_rules(policy, CV_VERDICT_ASK), permission);

    if (!only_reads(permission) || cv_policy_safety(policy) == CV_SAFETY_STRICT)
        return false;
    if (asking)
        note_wider_refusal(launch, "ask", asking, permission);
    return !asking;
}

/* opencode gives these models a patch tool that checks where a file is moved from, but not to. */
static bool may_use_patches(const char *model)
{
    const char *slash = model ? strchr(model, '/') : NULL;

    return !slash || (strstr(slash, "gpt-") && !strstr(slash, "oss") && !strstr(slash, "gpt-4"));
}

static bool pass_on(json_t *patterns, const CvRule *rule, const Permission *permission,
                    const CvHarnessJob *job, GError **error)
{
    if (!names_tool(rule, permission->tool))
        return cv_fail(error, "it cannot tell %s from %s", permission->lesser_tool,
                       permission->tool);
    if (!permission->has_paths || rule->conditions->len != 1 ||
        !cv_rule_key_names(condition_at(rule, 0)->key, "path"))
        return cv_fail(error, "it cannot check that argument of %s", permission->tool);
    if (!only_reads(permission) && may_use_patches(job->model))
        return cv_fail(error, "with a recent GPT model it can move a file to any path, so "
                              "'harness.model' must name another model");
    return cv_opencode_allow_path(patterns, condition_at(rule, 0), job->directory, error);
}

static void add_allow_rules(json_t *patterns, const Permission *permission, const CvHarnessJob *job,
                            CvLaunch *launch)
{
    const GPtrArray *rules = cv_policy_rules(job->policy, CV_VERDICT_ALLOW);

    for (guint i = 0; i < rules->len; i++) {
        const CvRule *rule = rules->pdata[i];
        g_autoptr(GError) error = NULL;

        if ((names_tool(rule, permission->tool) || names_tool(rule, permission->lesser_tool)) &&
            can_match(rule, permission) && !pass_on(patterns, rule, permission, job, &error))
            cv_launch_note(launch, "the allow rule '%s' was not passed on to opencode: %s",
                           rule->text, error->message);
    }
}

static bool allows_something(json_t *patterns)
{
    const char *pattern = NULL;
    json_t *action = NULL;

    json_object_foreach (patterns, pattern, action) {
        if (strcmp(json_string_value(action), "allow") == 0)
            return true;
    }
    return false;
}

/* No pattern of opencode can carry a deny rule's condition: it does not follow links, it minds
 * case, and its searches are not checked by path. */
static bool refuse(const CvRule *rule, const char *tool, GError **error)
{
    return cv_fail(error,
                   "opencode cannot enforce the deny rule '%s': it cannot be relied on to check "
                   "that argument of %s. Deny the whole tool, or use another harness",
                   rule->text, tool);
}

static json_t *translate(const Permission *permission, const CvHarnessJob *job, CvLaunch *launch,
                         GError **error)
{
    const CvRule *denying =
        find_touching(cv_policy_rules(job->policy, CV_VERDICT_DENY), permission);
    g_autoptr(json_t) patterns = json_pack("{ss}", everything, "deny");

    if (job->is_readonly && !only_reads(permission))
        return g_steal_pointer(&patterns);
    if (denying && is_total(denying)) {
        note_wider_refusal(launch, "deny", denying, permission);
        return g_steal_pointer(&patterns);
    }
    if (has_total_allowance(job->policy, permission) ||
        mode_allows(job->policy, permission, launch))
        cv_json_set_text(patterns, everything, "allow");
    else
        add_allow_rules(patterns, permission, job, launch);
    if (denying && allows_something(patterns)) {
        refuse(denying, permission->tool, error);
        return NULL;
    }
    return g_steal_pointer(&patterns);
}

/* covey judges each line as opencode's shell, where it sees the line and the directory alone. */
static bool check_shell_denials(const CvPolicy *policy, GError **error)
{
    static const Permission seen = {"bash", "shell", .parameters = {"cmd", "cwd"}};
    static const Permission whole = {"bash", "shell",
                                     .parameters = {"cmd", "cwd", "timeout", "description"}};
    const GPtrArray *rules = cv_policy_rules(policy, CV_VERDICT_DENY);

    for (guint i = 0; i < rules->len; i++) {
        if (can_touch(rules->pdata[i], &whole) && !can_touch(rules->pdata[i], &seen))
            return refuse(rules->pdata[i], "shell", error);
    }
    return true;
}

/* Where no line could be allowed, the refusal need not rest on covey's shell alone. */
static bool may_use_shell(const CvHarnessJob *job)
{
    const GPtrArray *denials = cv_policy_rules(job->policy, CV_VERDICT_DENY);
    const GPtrArray *allowances = cv_policy_rules(job->policy, CV_VERDICT_ALLOW);
    CvSafety safety = cv_policy_safety(job->policy);
    bool is_possible = safety != CV_SAFETY_STRICT && safety != CV_SAFETY_DEFAULT;

    for (guint i = 0; i < allowances->len; i++)
        is_possible |= names_tool(allowances->pdata[i], "shell");
    for (guint i = 0; i < denials->len; i++) {
        const CvRule *rule = denials->pdata[i];

        is_possible &= rule->conditions->len > 0 || !names_tool(rule, "shell");
    }
    return is_possible && !job->is_readonly;
}

json_t *cv_opencode_translate_rules(const CvHarnessJob *job, CvLaunch *launch, GError **error)
{
    /* The first entry hides sub-agents, skills and the tools of MCP servers and of the user. The
     * next three are no tools; a refusal or a question about them would end the run. */
    g_autoptr(json_t) rules = json_pack("{ss ss ss ss s{ss}}", "*", "deny", "invalid", "allow",
                                        "doom_loop", "allow", "external_directory", "allow", "bash",
                                        everything, may_use_shell(job) ? "allow" : "deny");

    if (may_use_shell(job) && !check_shell_denials(job->policy, error))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(permissions); i++) {
        json_t *patterns = translate(&permissions[i], job, launch, error);

        if (!patterns)
            return NULL;
        json_object_set_new(rules, permissions[i].name, patterns);
    }
    if (job->is_in_worktree)
        cv_opencode_keep_to_checkout(json_object_get(rules, "edit"));
    /* The resources of MCP servers go under the permission to read files. */
    cv_json_set_text(json_object_get(rules, "read"), "mcp:*", "deny");
    return g_steal_pointer(&rules);
}
