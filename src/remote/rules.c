#include "remote/rules.h"

#include <string.h>

#include "base/error.h"
#include "base/path.h"
#include "policy/glob.h"
#include "policy/rule_texts.h"

/* Returns those of `paths` that lie in the project, relative to its top, for the worker's copy. */
static json_t *pack_paths(const GPtrArray *paths, const char *project)
{
    json_t *packed = json_array();

    for (guint i = 0; i < paths->len; i++) {
        const char *below = cv_path_below(project, paths->pdata[i]);

        if (below)
            json_array_append_new(packed, cv_json_text(below));
    }
    return packed;
}

static void unpack_paths(GPtrArray *paths, const json_t *packed, const char *project)
{
    for (size_t i = 0; i < json_array_size(packed); i++) {
        const char *below = json_string_value(json_array_get(packed, i));

        if (below)
            g_ptr_array_add(paths, g_canonicalize_filename(below, project));
    }
}

json_t *cv_rules_pack(const CvPolicy *policy, const char *directory)
{
    const char *safety = cv_safety_names[cv_policy_safety(policy)];
    const CvScope *scope = cv_policy_scope(policy);
    const char *project = cv_scope_project(scope, directory);
    json_t *packed =
        json_pack("{ss so so so}", "safety", safety ? safety : "default", "directory",
                  cv_json_text(directory), "secret", pack_paths(scope->secret, project),
                  "protected", pack_paths(scope->protected, project));

    for (CvVerdict verdict = CV_VERDICT_ALLOW; verdict <= CV_VERDICT_DENY; verdict++)
        json_object_set_new(packed, cv_verdict_name(verdict), cv_rule_texts_list(policy, verdict));
    return packed;
}

static CvSafety stricter(CvSafety one, CvSafety other)
{
    static const int freedom[] = {
        [CV_SAFETY_STRICT] = 0,   [CV_SAFETY_DEFAULT] = 1,    [CV_SAFETY_RESTRICTED] = 2,
        [CV_SAFETY_BALANCED] = 3, [CV_SAFETY_AUTONOMOUS] = 4,
    };

    return freedom[one] <= freedom[other] ? one : other;
}

static bool lists(const json_t *texts, const json_t *text)
{
    for (size_t i = 0; i < json_array_size(texts); i++) {
        if (json_equal(json_array_get(texts, i), text))
            return true;
    }
    return false;
}

/* No rule can express the overlap of two patterns, so a rule counts only if both sides have it. */
static json_t *choose_allowances(const json_t *packed, CvSafety safety, const CvOwnRules *own)
{
    json_t *given = json_object_get(packed, "allow");
    g_autoptr(json_t) offered = cv_rule_texts_list(own->policy, CV_VERDICT_ALLOW);
    json_t *common = json_array();

    for (size_t i = 0; i < json_array_size(given); i++) {
        if (!own->is_ceiling || lists(offered, json_array_get(given, i)))
            json_array_append(common, json_array_get(given, i));
    }
    if (own->is_ceiling && safety == CV_SAFETY_AUTONOMOUS)
        json_array_extend(common, offered);
    return common;
}

/* Returns an owned expression that finds `directory` where it starts a path in a rule. A colon in
 * it may be written with or without an escape. */
static GRegex *new_directory_finder(const char *directory)
{
    g_autofree char *as_pattern = cv_glob_escape(directory);
    g_autofree char *escaped = g_regex_escape_string(as_pattern, -1);
    g_autofree char *plain = g_regex_escape_string(directory, -1);
    g_autofree char *expression = g_strdup_printf("(?<=[= ])(%s|%s)(?=[/*: ]|$)", escaped, plain);

    return g_regex_new(expression, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
}

/* A rule that spells out the session's directory holds for the worker's too. */
static void add_moved_rules(json_t *all, const json_t *given, const char *there, const char *here)
{
    g_autoptr(GRegex) finder = new_directory_finder(there);
    g_autofree char *replacement = cv_glob_escape(here);

    for (size_t i = 0; finder && i < json_array_size(given); i++) {
        const char *rule = json_string_value(json_array_get(given, i));
        g_autofree char *moved =
            rule ? g_regex_replace_literal(finder, rule, -1, 0, replacement, 0, NULL) : NULL;

        if (moved && strcmp(moved, rule) != 0)
            json_array_append_new(all, cv_json_text(moved));
    }
}

static json_t *choose_restraints(const json_t *packed, CvVerdict verdict, const CvOwnRules *own)
{
    const json_t *given = json_object_get(packed, cv_verdict_name(verdict));
    const char *there = cv_json_get_text(packed, "directory");
    json_t *all = cv_rule_texts_list(own->policy, verdict);

    for (size_t i = 0; i < json_array_size(given); i++) {
        json_t *rule = json_array_get(given, i);

        if (!lists(all, rule))
            json_array_append(all, rule);
    }
    if (json_array_size(given) > 0 && there && strcmp(there, own->directory) != 0)
        add_moved_rules(all, given, there, own->directory);
    return all;
}

CvPolicy *cv_rules_narrow(const json_t *packed, const CvOwnRules *own, GError **error)
{
    CvSafety safety = cv_safety_from_name(cv_json_get_text(packed, "safety"));
    CvPolicy *policy =
        cv_policy_new(own->is_ceiling ? stricter(safety, cv_policy_safety(own->policy)) : safety);
    CvScope *scope = cv_policy_scope(policy);

    cv_scope_extend(scope, cv_policy_scope(own->policy));
    unpack_paths(scope->secret, json_object_get(packed, "secret"),
                 cv_scope_project(scope, own->directory));
    unpack_paths(scope->protected, json_object_get(packed, "protected"),
                 cv_scope_project(scope, own->directory));
    for (CvVerdict verdict = CV_VERDICT_ALLOW; policy && verdict <= CV_VERDICT_DENY; verdict++) {
        g_autoptr(json_t) texts = verdict == CV_VERDICT_ALLOW
                                      ? choose_allowances(packed, safety, own)
                                      : choose_restraints(packed, verdict, own);

        if (!cv_rule_texts_add(policy, verdict, texts, own->directory, error))
            g_clear_pointer(&policy, cv_policy_free);
    }
    if (!policy)
        g_prefix_error(error, "the worker cannot read a rule of the session: ");
    return policy;
}
