#include "policy/rule_texts.h"

const char *cv_verdict_name(CvVerdict verdict)
{
    static const char *const names[] = {
        [CV_VERDICT_ALLOW] = "allow", [CV_VERDICT_ASK] = "ask", [CV_VERDICT_DENY] = "deny"};

    return names[verdict];
}

json_t *cv_rule_texts_list(const CvPolicy *policy, CvVerdict verdict)
{
    const GPtrArray *rules = cv_policy_rules(policy, verdict);
    json_t *texts = json_array();

    for (guint i = 0; i < rules->len; i++)
        json_array_append_new(texts, cv_json_text(((const CvRule *)rules->pdata[i])->text));
    return texts;
}

bool cv_rule_texts_add(CvPolicy *policy, CvVerdict verdict, const json_t *texts,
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
