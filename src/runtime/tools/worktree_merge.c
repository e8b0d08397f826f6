#include "runtime/tools/worktree_merge.h"

#include <string.h>

#include "git/folder.h"
#include "git/merge_checkout.h"
#include "runtime/task/progress.h"
#include "runtime/task/tree.h"
#include "runtime/task/worktree.h"
#include "runtime/tools/receipt.h"

typedef struct {
    CvOp op; /* first, so the handle converts back */
    const CvTask *task;
    GString *report;
    bool is_under_way;
    bool has_failed;
    CvSoon finish;
    CvMergedFn done;
    void *user;
} Merge;

static void finish(void *user)
{
    g_autofree Merge *merge = user;
    g_autoptr(GString) report = merge->report;

    merge->done(report->str, merge->has_failed, merge->user);
}

static void append_destination(GString *report, const CvWorktree *worktree)
{
    if (!worktree->merge_checkout || !worktree->merge_commit)
        return;
    g_string_append_printf(report, "\n%s%s of %s is now at %.12s.",
                           worktree->merge_branch ? "Branch " : "The detached HEAD",
                           worktree->merge_branch ? worktree->merge_branch : "",
                           worktree->merge_checkout, worktree->merge_commit);
}

char *cv_merge_describe(const char *task_id, const CvWorktree *worktree, const GError *error)
{
    GString *report = g_string_new(NULL);

    if (error) {
        g_string_printf(report, "Task %s was not merged%s: %s", task_id,
                        error->domain == CV_MERGE_UNFINISHED ? "" : ", and nothing changed",
                        error->message);
    } else if (worktree->state == CV_WORKTREE_MERGED) {
        g_string_printf(
            report, "Task %s is merged%s.", task_id,
            cv_worktree_has_any_leftovers(worktree) ? ", apart from what git did not take" : "");
        cv_receipt_append_list(report, worktree->diffstat, worktree->files);
        append_destination(report, worktree);
    } else {
        g_string_printf(report, "Task %s has no changes to merge.", task_id);
    }
    if (json_array_size(worktree->remote_leftovers) > 0)
        cv_receipt_append_list(report, "Kept on workers", worktree->remote_leftovers);
    if (worktree->warning && !(error && strstr(error->message, worktree->warning)))
        g_string_append_printf(report, "\nNote: %s", worktree->warning);
    return g_string_free(report, FALSE);
}

static void on_merged(const GError *error, void *user)
{
    Merge *merge = user;
    g_autofree char *report =
        cv_merge_describe(merge->task->id, cv_task_own_worktree(merge->task), error);

    merge->is_under_way = false;
    merge->has_failed = error != NULL;
    g_string_assign(merge->report, report);
    cv_journal_wait(merge->task->tree->journal, &merge->finish);
}

static void cancel(CvOp *op)
{
    const Merge *merge = (Merge *)op;

    if (merge->is_under_way)
        cv_task_cancel_merge(merge->task);
}

CvOp *cv_merge_task(CvTask *caller, const char *task_id, const char *message, CvMergedFn done,
                    void *user)
{
    CvTask *task = cv_tree_find(caller->tree, caller, task_id);
    Merge *merge = g_new(Merge, 1);
    g_autoptr(GError) error = NULL;

    *merge = (Merge){.op.cancel = cancel,
                     .task = task,
                     .report = g_string_new(NULL),
                     .done = done,
                     .user = user};
    cv_soon_init(&merge->finish, caller->loop, finish, merge);
    merge->is_under_way =
        task && cv_task_merge_worktree(task, caller, message, on_merged, merge, &error);
    if (merge->is_under_way)
        return &merge->op;
    if (task)
        g_string_printf(merge->report, "Task %s cannot be merged: %s", task_id, error->message);
    else
        g_string_printf(merge->report, "task not found: %s", task_id);
    merge->has_failed = true;
    cv_soon_schedule(&merge->finish);
    return &merge->op;
}

/* Returns an owned note for the user, or NULL. */
static void *recover_in_thread(void *repository)
{
    CvGit git = {0};
    g_auto(CvWorktreeLock) lock = cv_worktree_lock_repository(&git, repository);
    g_autofree char *note = cv_merge_recover(&git, repository);
    g_autoptr(GError) error = git.error;

    return g_strdup(error ? error->message : note);
}

void cv_merge_recover_checkout(CvTree *tree)
{
    char *repository = tree->worktrees.repository;

    if (!repository || !cv_merge_is_pending(repository))
        return;

    g_autofree char *note = g_thread_join(g_thread_new("recovery", recover_in_thread, repository));

    if (note)
        cv_task_tell_user(tree->root, note);
}
