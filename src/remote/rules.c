#include "remote/rules.h"

#include <string.h>

#include "base/error.h"
#include "core/value_codec.h"

/* In the order of CvVerdict. */
static const char *const verdict_names[] = {"allow", "ask", "deny"};

static json_t *list_rules(const CvPolicy *policy, CvVerdict verdict)
{
    const GPtrArray *rules = cv_policy_rules(policy, verdict);
    json_t *texts = json_array();

    for (guint i = 0; i < rules->len; i++)
        json_array_append_new(texts, cv_json_text(((const CvRule *)rules->pdata[i])->text));
    return texts;
}

json_t *cv_rules_pack(const CvPolicy *policy, const char *directory)
{
    const char *safety = cv_safety_names[cv_policy_safety(policy)];
    json_t *packed = json_pack("{ss so}", "safety", safety ? safety : "default", "directory",
                               cv_json_text(directory));

    for (CvVerdict verdict = CV_VERDICT_ALLOW; verdict <= CV_VERDICT_DENY; verdict++)
        json_object_set_new(packed, verdict_names[verdict], list_rules(policy, verdict));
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

/* Two patterns have no common part that a rule could spell, so a rule counts if both have it. */
static json_t *choose_allowances(const json_t *packed, CvSafety safety, const CvOwnRules *own)
{
    json_t *given = json_object_get(packed, "allow");
    g_autoptr(json_t) offered = list_rules(own->policy, CV_VERDICT_ALLOW);
    json_t *common = json_array();

    for (size_t i = 0; i < json_array_size(given); i++) {
        if (!own->is_ceiling || lists(offered, json_array_get(given, i)))
            json_array_append(common, json_array_get(given, i));
    }
    if (own->is_ceiling && safety == CV_SAFETY_AUTONOMOUS)
        json_array_extend(common, offered);
    return common;
}

/* A rule that spells out the session's directory holds for the worker's too. */
static json_t *choose_restraints(const json_t *packed, CvVerdict verdict, const CvOwnRules *own)
{
    const json_t *given = json_object_get(packed, verdict_names[verdict]);
    g_autofree char *there = g_strconcat("=", cv_member_text(packed, "directory"), "/", NULL);
    g_autofree char *here = g_strconcat("=", own->directory, "/", NULL);
    json_t *all = list_rules(own->policy, verdict);

    for (size_t i = 0; i < json_array_size(given); i++) {
        json_t *rule = json_array_get(given, i);
        g_autoptr(GString) moved = g_string_new(json_string_value(rule));

        if (!lists(all, rule))
            json_array_append(all, rule);
        if (strcmp(there, here) != 0 && g_string_replace(moved, there, here, 0) > 0)
            json_array_append_new(all, cv_json_text(moved->str));
    }
    return all;
}

static bool add_rules(CvPolicy *policy, CvVerdict verdict, const json_t *texts,
                      const char *directory, GError **error)
{
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        CvRule *rule = cv_rule_parse(text ? text : "", directory, error);

        if (!rule)
            return false;
        cv_policy_add(policy, verdict, rule);
    }
    return true;
}

CvPolicy *cv_rules_narrow(const json_t *packed, const CvOwnRules *own, GError **error)
{
    CvSafety safety = cv_safety_from_name(cv_json_get_text(packed, "safety"));
    CvPolicy *policy =
        cv_policy_new(own->is_ceiling ? stricter(safety, cv_policy_safety(own->policy)) : safety);

    for (CvVerdict verdict = CV_VERDICT_ALLOW; policy && verdict <= CV_VERDICT_DENY; verdict++) {
        g_autoptr(json_t) texts = verdict == CV_VERDICT_ALLOW
                                      ? choose_allowances(packed, safety, own)
                                      : choose_restraints(packed, verdict, own);

        if (!add_rules(policy, verdict, texts, own->directory, error))
            g_clear_pointer(&policy, cv_policy_free);
    }
    if (!policy)
        g_prefix_error(error, "the worker cannot read a rule of the session: ");
    return policy;
}
