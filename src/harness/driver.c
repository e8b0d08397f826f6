#include "harness/driver.h"

#include "base/text.h"

bool cv_harness_job_is_unbound(const CvHarnessJob *job)
{
    return cv_policy_safety(job->policy) == CV_SAFETY_AUTONOMOUS && !job->is_readonly &&
           !job->is_guarded && cv_policy_rules(job->policy, CV_VERDICT_DENY)->len == 0;
}

bool cv_harness_has_key(const char *provider)
{
    g_autofree char *name = g_strdup_printf("%s_API_KEY", provider ? provider : "");
    g_autofree char *variable = g_strdelimit(g_ascii_strup(name, -1), "-", '_');

    return !cv_text_is_blank(g_getenv(variable));
}

json_t *cv_harness_job_server_words(const CvHarnessJob *job, size_t first)
{
    json_t *words = json_array();

    for (const char *const *word = job->task_tools + first; *word; word++)
        json_array_append_new(words, json_string(*word));
    return words;
}
