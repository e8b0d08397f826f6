#include "harness/opencode_shell.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "harness/calls.h"
#include "harness/launch.h"

enum {
    REFUSED_STATUS = 126,
    NO_SHELL_STATUS = 127,
};

static const char rules_variable[] = "COVEY_OPENCODE_RULES";
static const char refusal_start[] = "covey denied this command: ";

/* In the order of CvVerdict. */
static const char *const verdict_names[] = {"allow", "ask", "deny"};

static json_t *encode_rules(const GPtrArray *rules)
{
    json_t *texts = json_array();

    for (guint i = 0; i < rules->len; i++)
        json_array_append_new(texts, cv_json_text(((const CvRule *)rules->pdata[i])->text));
    return texts;
}

char *cv_opencode_shell_prepare(const CvHarnessJob *job, CvLaunch *launch)
{
    g_autoptr(json_t) settings =
        json_pack("{so si sb}", "directory", cv_json_text(job->directory), "safety",
                  (int)cv_policy_safety(job->policy), "readonly", job->is_readonly);

    for (CvVerdict verdict = CV_VERDICT_ALLOW; verdict <= CV_VERDICT_DENY; verdict++)
        json_object_set_new(settings, verdict_names[verdict],
                            encode_rules(cv_policy_rules(job->policy, verdict)));

    g_autofree char *text = cv_json_dump(settings);

    cv_launch_set_variable(launch, rules_variable, text);
    /* opencode falls back to bash if the file is missing. This name outlasts an upgrade. */
    return g_strdup_printf("/proc/%d/exe", (int)getpid());
}

bool cv_opencode_shell_is_wanted(int count, char **arguments)
{
    return count == 3 && strcmp(arguments[1], "-c") == 0 && g_getenv(rules_variable);
}

static bool add_rules(CvPolicy *policy, CvVerdict verdict, const json_t *texts,
                      const char *directory)
{
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        CvRule *rule = text ? cv_rule_parse(text, directory, NULL) : NULL;

        if (!rule)
            return false;
        cv_policy_add(policy, verdict, rule);
    }
    return true;
}

static CvPolicy *decode_policy(const json_t *settings, const char *directory)
{
    CvPolicy *policy = cv_policy_new(cv_json_get_integer(settings, "safety", CV_SAFETY_STRICT));

    for (CvVerdict verdict = CV_VERDICT_ALLOW; policy && verdict <= CV_VERDICT_DENY; verdict++) {
        const json_t *texts = json_object_get(settings, verdict_names[verdict]);

        if (!add_rules(policy, verdict, texts, directory))
            g_clear_pointer(&policy, cv_policy_free);
    }
    return policy;
}

static char *judge(const CvPolicy *policy, const char *directory, const char *line)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *resolved = realpath(".", NULL);
    g_autoptr(json_t) call = cv_call_new("shell", json_pack("{so}", "cmd", cv_json_text(line)));
    CvActionPath path = {.spelled = here, .resolved = resolved};
    CvAction action = cv_call_action(call, directory);

    if (!resolved)
        return g_strdup("the working directory no longer exists");
    action.paths = &path;
    action.path_count = 1;

    CvDecision decision = cv_policy_decide(policy, &action);

    if (decision.rule)
        return g_strdup_printf("the rule '%s' forbids it", decision.rule);
    if (decision.verdict != CV_VERDICT_ALLOW)
        return g_strdup("no rule allows it, and there is no one to ask");
    return NULL;
}

/* Returns the owned reason to refuse `line`, or NULL. */
static char *find_objection(const char *line)
{
    g_autoptr(json_t) settings = cv_json_object_or_empty(g_getenv(rules_variable));
    const char *directory = cv_json_get_text(settings, "directory");

    if (json_is_true(json_object_get(settings, "readonly")))
        return g_strdup("this agent is read-only");

    CvPolicy *policy = directory ? decode_policy(settings, directory) : NULL;
    char *objection = policy ? judge(policy, directory, line)
                             : g_strdup("the rules that it was handed cannot be read");

    cv_policy_free(policy);
    return objection;
}

int cv_opencode_shell_run(const char *line)
{
    g_autofree char *objection = find_objection(line);

    if (objection) {
        printf("%s%s.\n", refusal_start, objection);
        return REFUSED_STATUS;
    }
    g_unsetenv(rules_variable);
    execlp("bash", "bash", "-c", "--", line, NULL);
    execl("/bin/sh", "sh", "-c", "--", line, NULL);
    perror("cannot run /bin/sh");
    return NO_SHELL_STATUS;
}

bool cv_opencode_shell_refused(int64_t status, const char *output)
{
    return status == REFUSED_STATUS && output && g_str_has_prefix(output, refusal_start);
}
