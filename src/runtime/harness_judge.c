#include "runtime/harness_judge.h"

#include <string.h>

#include "base/path.h"
#include "base/work.h"
#include "harness/calls.h"
#include "runtime/approval.h"

typedef struct {
    CvAction action;
    /* A CLI may drop ".." before it follows links, or after. If that matters, both are judged. */
    CvActionPath paths[2];
    bool is_directory;
    bool is_unusable;
} Case;

typedef struct {
    CvTask *task;
    bool is_foregone;
    CvJudgedFn done;
    void *user;
    size_t count;
    Case cases[];
} Trial;

static void resolve_case(Case *item)
{
    CvAction *action = &item->action;
    const char *written =
        action->path_key ? cv_json_get_text(action->arguments, action->path_key) : NULL;

    if (!written)
        return;

    char *spelled = cv_path_absolute(action->directory, written);

    item->paths[0] = (CvActionPath){spelled, cv_path_resolve(action->directory, written, NULL)};
    item->paths[1] = (CvActionPath){spelled, cv_path_resolve("/", spelled, NULL)};
    item->is_unusable = !item->paths[0].resolved || !item->paths[1].resolved;
    if (item->is_unusable)
        return;
    action->paths = item->paths;
    action->path_count = strcmp(item->paths[0].resolved, item->paths[1].resolved) == 0 ? 1 : 2;
    for (size_t i = 0; i < action->path_count; i++)
        item->is_directory |= g_file_test(item->paths[i].resolved, G_FILE_TEST_IS_DIR) != FALSE;
}

static void resolve_in_thread(void *user)
{
    Trial *trial = user;

    for (size_t i = 0; i < trial->count; i++)
        resolve_case(&trial->cases[i]);
}

/* Returns the owned cause that forbids the call before any rule is tried, or NULL. */
static char *find_obstacle(const CvTask *task, const Case *item)
{
    const CvAction *action = &item->action;
    /* covey's own search skips what is denied. A CLI's would show it. */
    const char *rule = item->is_directory && strcmp(action->tool, "search_files_content") == 0
                           ? cv_policy_find_path_denial(task->tree->tools.policy, action->tool)
                           : NULL;

    if (task->agent->config->readonly && action->access != CV_ACCESS_READ)
        return g_strdup("the agent's 'readonly'");
    if (item->is_unusable)
        return g_strdup("a path that cannot be resolved");
    return rule
               ? g_strdup_printf("the rule '%s', which a search of a folder could get around", rule)
               : NULL;
}

static char *judge_case(const Trial *trial, const Case *item)
{
    g_autofree char *obstacle = find_obstacle(trial->task, item);

    return cv_approval_check(trial->task, &item->action, obstacle);
}

static char *judge_all(const Trial *trial)
{
    char *refusal = NULL;

    for (size_t i = 0; i < trial->count; i++) {
        g_autofree char *own = judge_case(trial, &trial->cases[i]);

        refusal = refusal ? refusal : g_steal_pointer(&own);
    }
    if (trial->count == 0)
        return g_strdup("covey cannot tell what this call would do.");
    if (!refusal && trial->is_foregone)
        return cv_approval_check(trial->task, &trial->cases->action,
                                 "the narrower rules that this CLI had to be given");
    return refusal;
}

static void on_resolved(const GError *error, void *user)
{
    g_autofree Trial *trial = user;
    g_autofree char *refusal = error ? g_strdup("The task was stopped.") : judge_all(trial);

    for (size_t i = 0; i < trial->count; i++) {
        g_free(trial->cases[i].paths[0].spelled);
        g_free(trial->cases[i].paths[0].resolved);
        g_free(trial->cases[i].paths[1].resolved);
    }
    trial->done(refusal, trial->user);
}

CvOp *cv_harness_judge(CvTask *task, const json_t *calls, bool is_foregone, CvJudgedFn done,
                       void *user)
{
    const CvToolContext *context = &task->tree->tools;
    Trial *trial = g_malloc(sizeof *trial + json_array_size(calls) * sizeof(Case));

    *trial = (Trial){task, is_foregone, done, user, json_array_size(calls)};
    for (size_t i = 0; i < trial->count; i++)
        trial->cases[i] =
            (Case){.action = cv_call_action(json_array_get(calls, i), context->directory)};
    return cv_work_start(context->loop, resolve_in_thread, on_resolved, trial);
}
