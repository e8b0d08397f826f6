#include "runtime/harness/approval.h"

#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/work.h"
#include "harness/calls.h"
#include "policy/overwrite.h"
#include "runtime/call/approval.h"
#include "tools/shell_files/find.h"

typedef struct {
    CvAction action;
    /* A CLI may drop ".." before or after it follows links. If that matters, both paths are
     * checked. */
    CvActionPath paths[2];
    CvShellFiles *files;
    bool is_directory;
    bool has_content;
    bool is_unusable;
} Case;

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvTask *task;
    const CvPolicy *policy;
    const char *call_id;
    GPtrArray *readable;
    bool is_foregone;
    CvJudgedFn done;
    void *user;

    CvOp *resolving;
    atomic_bool is_cancelled;
    CvSoon step;
    CvApproval approval; /* of the current case */
    bool is_deciding;
    char *obstacle;
    char *refusal; /* the first refusal */
    size_t opened; /* the cases that have been begun */
    size_t count;
    Case cases[];
} Review;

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
    for (size_t i = 0; i < action->path_count; i++) {
        struct stat status;

        if (stat(item->paths[i].resolved, &status) != 0)
            continue;
        item->is_directory |= S_ISDIR(status.st_mode);
        item->has_content |= S_ISREG(status.st_mode) && status.st_size > 0;
    }
}

static void find_files(Review *review, Case *item)
{
    CvAction *action = &item->action;
    const char *line = cv_action_shell_line(action);

    /* A command that might run in either of two folders does not count as safe. */
    if (!line || item->is_unusable || action->path_count > 1)
        return;
    item->files =
        cv_shell_files_find(review->policy, action->directory,
                            action->path_count > 0 ? action->paths->resolved : action->directory,
                            line, &review->is_cancelled);
    action->files = item->files;
}

static void resolve_readable(GPtrArray *paths)
{
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *written = paths->pdata[i];
        char *resolved = cv_path_resolve("/", written, NULL);

        paths->pdata[i] = resolved ? resolved : g_steal_pointer(&written);
    }
}

static void resolve_in_thread(void *user)
{
    Review *review = user;

    resolve_readable(review->readable);
    for (size_t i = 0; i < review->count; i++) {
        review->cases[i].action.allow_list = review->readable;
        resolve_case(&review->cases[i]);
        find_files(review, &review->cases[i]);
    }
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
    if (item->has_content && strcmp(action->tool, "write_file") == 0 &&
        cv_overwrite_is_blind(task->tree->tools.policy, action))
        return g_strdup("that it would replace a file that may not be read, and no rule names it");
    if (rule)
        return g_strdup_printf("the rule '%s', which a search of a folder could get around", rule);
    return NULL;
}

static void open_case(Review *review)
{
    const Case *item = &review->cases[review->opened++];

    review->obstacle = find_obstacle(review->task, item);
    review->approval = (CvApproval){.task = review->task,
                                    .wake = &review->step,
                                    .call_id = review->call_id,
                                    .action = item->action,
                                    .forbidden_by = review->obstacle};
    review->is_deciding = review->is_foregone;
    if (review->is_foregone) {
        cv_approval_record_refusal(&review->approval,
                                   "the narrower rules that this CLI had to be given");
        cv_soon_schedule(&review->step);
    } else {
        cv_approval_prepare(&review->approval, item->action.tool, item->action.arguments);
    }
}

static void close_case(Review *review)
{
    if (!review->refusal)
        review->refusal = g_steal_pointer(&review->approval.refusal);
    cv_approval_clear(&review->approval);
    g_clear_pointer(&review->obstacle, g_free);
}

static void finish(Review *review)
{
    if (!review->refusal && review->is_cancelled)
        review->refusal = g_strdup("The task was stopped.");
    if (!review->refusal && review->count == 0)
        review->refusal = g_strdup("covey cannot tell what this call would do.");
    review->done(review->refusal, review->user);
    for (size_t i = 0; i < review->count; i++) {
        g_free(review->cases[i].paths[0].spelled);
        g_free(review->cases[i].paths[0].resolved);
        g_free(review->cases[i].paths[1].resolved);
        cv_shell_files_free(review->cases[i].files);
    }
    g_ptr_array_unref(review->readable);
    g_free(review->refusal);
    g_free(review);
}

static void advance(void *user)
{
    Review *review = user;

    if (review->opened > 0 && !review->is_deciding && !review->is_cancelled) {
        review->is_deciding = true;
        cv_approval_decide(&review->approval);
        return;
    }
    close_case(review);
    if (review->opened < review->count && !review->is_cancelled)
        open_case(review);
    else
        finish(review);
}

static void on_resolved(const GError *error, void *user)
{
    Review *review = user;

    review->resolving = NULL;
    if (error)
        review->is_cancelled = true;
    cv_soon_schedule(&review->step);
}

/* A call that the CLI has refused belongs on the receipt, even if the task is stopping. */
static void cancel(CvOp *op)
{
    Review *review = (Review *)op;

    if (review->is_foregone)
        return;
    review->is_cancelled = true;
    cv_approval_cancel(&review->approval);
    cv_op_cancel(review->resolving);
}

static void *copy_path(const void *path, void *user G_GNUC_UNUSED)
{
    return g_strdup(path);
}

CvOp *cv_harness_approval(CvTask *task, const char *call_id, const json_t *calls,
                          const GPtrArray *readable, bool is_foregone, CvJudgedFn done, void *user)
{
    const CvToolContext *context = task->tools;
    Review *review = g_malloc(sizeof *review + json_array_size(calls) * sizeof(Case));

    *review = (Review){.op.cancel = cancel,
                       .task = task,
                       .policy = context->policy,
                       .call_id = call_id,
                       .readable = g_ptr_array_copy((GPtrArray *)readable, copy_path, NULL),
                       .is_foregone = is_foregone,
                       .done = done,
                       .user = user,
                       .count = json_array_size(calls)};
    for (size_t i = 0; i < review->count; i++)
        review->cases[i] =
            (Case){.action = cv_call_action(json_array_get(calls, i), context->directory)};
    cv_soon_init(&review->step, context->loop, advance, review);
    review->resolving = cv_work_start(context->loop, resolve_in_thread, on_resolved, review);
    return &review->op;
}
