/* Keeps a remote task's worktree here in step with its copy on the worker. */
#include "core/value_codec.h"
#include "git/bundle.h"
#include "git/git_thread.h"
#include "remote/session/rpc.h"
#include "runtime/task/worktree.h"

typedef struct {
    CvRpc rpc; /* first, so the handle converts back */
    CvWorktree *worktree;
    json_t *request; /* a copy, for the thread */
    json_t *parcel;
    CvGit git;
} Exchange;

static void exchange_in_thread(void *user)
{
    Exchange *exchange = user;
    const json_t *request = exchange->request;

    if (!exchange->worktree)
        cv_git_fail(&exchange->git, "the task has no worktree");
    else if (cv_json_text_is(request, "type", "push"))
        cv_bundle_merge(&exchange->git, exchange->worktree, json_object_get(request, "parcel"));
    else
        exchange->parcel =
            cv_bundle_pack(&exchange->git, exchange->worktree, json_object_get(request, "known"));
}

static void finish(void *user)
{
    g_autofree Exchange *exchange = user;
    g_autoptr(GError) error = exchange->git.error;

    cv_rpc_end(&exchange->rpc,
               json_pack("{so* so*}", "parcel", exchange->parcel, "error", cv_error_encode(error)));
    cv_worktree_free(exchange->worktree);
    json_decref(exchange->request);
}

/* This cannot be cancelled, because even the work of a stopped task is kept. */
void cv_rpc_start_git(CvSessionAttempt *attempt, json_t *request)
{
    const CvWorktree *worktree = cv_task_worktree(attempt->task);
    const char *leftovers = cv_json_get_text(request, "leftovers");
    Exchange *exchange = g_new(Exchange, 1);

    *exchange = (Exchange){.worktree = worktree ? cv_worktree_copy(worktree) : NULL,
                           .request = json_deep_copy(request)};
    if (worktree && leftovers)
        cv_task_note_remote_leftovers(attempt->task, leftovers);
    cv_rpc_begin(&exchange->rpc, attempt, request);
    cv_git_thread_run(attempt->wake->loop, exchange_in_thread, finish, exchange);
}
