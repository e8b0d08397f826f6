#include "policy/overwrite.h"

#include "policy/guard.h"

static CvAction as_read(CvAction action)
{
    action.tool = "read_file";
    action.access = CV_ACCESS_READ;
    return action;
}

static bool is_named(const CvPolicy *policy, CvAction write)
{
    const GPtrArray *rules = cv_policy_rules(policy, CV_VERDICT_ALLOW);
    g_autofree char *directory = cv_policy_original_path(policy, write.directory);
    g_autofree char *spelled = cv_policy_original_path(policy, write.paths->spelled);
    g_autofree char *resolved = cv_policy_original_path(policy, write.paths->resolved);

    write.directory = directory;
    write.paths = &(CvActionPath){spelled, resolved};
    write.path_count = 1;

    CvAction read = as_read(write);

    for (guint i = 0; i < rules->len; i++) {
        if (cv_rule_covers(rules->pdata[i], &write, NULL) &&
            cv_guard_is_meant(cv_policy_scope(policy), rules->pdata[i], &read, CV_USE_FOUND))
            return true;
    }
    return false;
}

bool cv_overwrite_is_blind(const CvPolicy *policy, const CvAction *write)
{
    CvAction read = as_read(*write);

    return cv_policy_guard(policy, &read) != CV_GUARD_NONE &&
           cv_policy_decide(policy, &read).verdict != CV_VERDICT_ALLOW &&
           cv_policy_decide(policy, write).verdict == CV_VERDICT_ALLOW && !is_named(policy, *write);
}
