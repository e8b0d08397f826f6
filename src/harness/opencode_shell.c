#include "harness/opencode_shell.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "harness/calls.h"
#include "harness/launch.h"
#include "policy/rule_texts.h"

enum {
    REFUSED_STATUS = 126,
    NO_SHELL_STATUS = 127,
};

static const char rules_variable[] = "COVEY_OPENCODE_RULES";
static const char refusal_start[] = "covey denied this command: ";

static json_t *encode_policy(const CvPolicy *policy)
{
    json_t *fields = json_pack("{si}", "safety", (int)cv_policy_safety(policy));
    const char *copies = NULL;
    const char *original = NULL;

    cv_policy_get_mirror(policy, &copies, &original);
    cv_json_set_text(fields, "copies", copies);
    cv_json_set_text(fields, "original", original);
    for (CvVerdict verdict = CV_VERDICT_ALLOW; verdict <= CV_VERDICT_DENY; verdict++)
        json_object_set_new(fields, cv_verdict_name(verdict), cv_rule_texts_list(policy, verdict));
    return fields;
}

char *cv_opencode_shell_prepare(const CvHarnessJob *job, CvLaunch *launch)
{
    g_autoptr(json_t) settings =
        json_pack("{so so sb}", "directory", cv_json_text(job->directory), "policy",
                  encode_policy(job->policy), "readonly", job->is_readonly);
    g_autofree char *text = cv_json_dump(settings);
    g_autofree char *keys = g_strjoinv(" ", (char **)launch->keys->pdata);

    cv_launch_set_variable(launch, "COVEY_KEYS", keys);
    cv_launch_set_variable(launch, rules_variable, text);
    /* opencode falls back to bash if the file is missing. This name outlasts an upgrade. */
    return g_strdup_printf("/proc/%d/exe", (int)getpid());
}

bool cv_opencode_shell_is_wanted(int count, char **arguments)
{
    return count == 3 && strcmp(arguments[1], "-c") == 0 && g_getenv(rules_variable);
}

static CvPolicy *decode_policy(const json_t *fields, const char *directory)
{
    CvPolicy *policy = cv_policy_new(cv_json_get_integer(fields, "safety", CV_SAFETY_STRICT));

    cv_policy_set_mirror(policy, cv_json_get_text(fields, "copies"),
                         cv_json_get_text(fields, "original"));

    g_autofree char *original = cv_policy_original_path(policy, directory);

    for (CvVerdict verdict = CV_VERDICT_ALLOW; policy && verdict <= CV_VERDICT_DENY; verdict++) {
        const json_t *texts = json_object_get(fields, cv_verdict_name(verdict));

        if (!cv_rule_texts_add(policy, verdict, texts, original, NULL))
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

    CvPolicy *policy =
        directory ? decode_policy(json_object_get(settings, "policy"), directory) : NULL;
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
    g_auto(GStrv) keys = g_strsplit(g_getenv("COVEY_KEYS"), " ", 0);

    for (char **key = keys; *key; key++)
        g_unsetenv(*key);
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
