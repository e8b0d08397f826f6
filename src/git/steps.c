#include "git/steps.h"

#include "base/text.h"
#include "git/commit.h"
#include "git/folder.h"
#include "git/git_thread.h"
#include "git/inventory.h"
#include "git/merge.h"
#include "git/merge_checkout.h"
#include "git/stray_commits.h"
#include "git/trash.h"

typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvWorktreeStep step;
    CvWorktree *worktree;
    CvWorktree *host;
    char *message; /* of a merge, or NULL */
    CvGit git;
    atomic_bool is_cancelled;
    CvWorktreeDoneFn done;
    void *user;
} Job;

static void recover(Job *job, const char *top)
{
    g_autofree char *note = cv_merge_recover(&job->git, top);

    if (note)
        cv_worktree_warn(job->worktree, "%s", note);
}

/* Returns the borrowed top of the checkout to plan from or to merge into. */
static const char *settle_host(Job *job)
{
    if (!job->host || !cv_worktree_exists(job->host)) {
        recover(job, job->worktree->repository);
        return job->worktree->repository;
    }
    cv_worktree_commit(&job->git, job->host);
    return job->host->path;
}

static void warn_of_uncommitted(CvGit *git, CvWorktree *worktree)
{
    g_autoptr(GPtrArray) paths =
        cv_git_list_uncommitted(git, worktree->repository, CV_GIT_WITHOUT_IGNORED);
    g_autofree char *names = cv_git_name_paths(paths);

    if (paths->len > 0)
        cv_worktree_warn(
            worktree,
            "the worktree starts from the last commit, without the uncommitted changes to: %s",
            names);
}

static void start_afresh(CvWorktree *worktree, const char *base)
{
    cv_text_assign(&worktree->base_commit, base);
    g_clear_pointer(&worktree->commit, g_free);
    g_clear_pointer(&worktree->diffstat, g_free);
    g_clear_pointer(&worktree->merge_checkout, g_free);
    g_clear_pointer(&worktree->merge_branch, g_free);
    g_clear_pointer(&worktree->merge_commit, g_free);
    json_array_clear(worktree->files);
}

static void plan(Job *job)
{
    CvGit *git = &job->git;
    CvWorktree *worktree = job->worktree;

    if (cv_worktree_exists(worktree))
        return;

    g_auto(CvWorktreeLock) lock = cv_worktree_lock(git, worktree);
    const char *top = settle_host(job);
    g_autofree char *head = cv_git_find_commit(git, top, "HEAD");
    g_autofree char *tip = cv_git_find_branch(git, top, worktree->branch);

    if (!head) {
        cv_git_fail(git,
                    "a worktree starts from a commit, and %s has none yet. Make the first commit, "
                    "or do without a worktree.",
                    top);
        return;
    }
    if (!tip || !worktree->base_commit || cv_git_contains(git, top, head, tip))
        start_afresh(worktree, head);
    if (top == worktree->repository)
        warn_of_uncommitted(git, worktree);
    worktree->state = CV_WORKTREE_PLANNED;
    worktree->is_prepared = false;
    cv_worktree_check_leftovers(worktree);
}

static void create(Job *job)
{
    cv_worktree_create(&job->git, job->worktree);
}

static void activate(Job *job)
{
    CvWorktree *worktree = job->worktree;
    g_auto(CvWorktreeLock) lock = cv_worktree_lock(&job->git, worktree);

    recover(job, worktree->path);
    if (!worktree->is_prepared)
        cv_worktree_note_preparation(&job->git, worktree);
    if (worktree->state != CV_WORKTREE_ACTIVE)
        json_array_clear(worktree->stash);
    cv_worktree_note_stash(&job->git, worktree);
    if (job->git.error)
        return;
    worktree->is_prepared = true;
    worktree->state = CV_WORKTREE_ACTIVE;
}

/* Returns an owned description of the branch, if it holds work that the checkout `top` lacks. */
static CvMergeOrigin *collect_work(CvGit *git, CvWorktree *worktree, const char *top)
{
    cv_worktree_commit(git, worktree);
    if (worktree->state == CV_WORKTREE_ACTIVE)
        cv_worktree_restore_stash(worktree);

    g_autofree char *tip = cv_git_find_branch(git, top, worktree->branch);
    CvMergeOrigin *origin = cv_merge_origin_find(git, worktree, top, tip);

    if (origin) {
        cv_worktree_measure(git, worktree, origin->since, tip);
        worktree->state = CV_WORKTREE_UNMERGED;
    }
    return origin;
}

static void retire(CvGit *git, CvWorktree *worktree, bool is_merged)
{
    if (git->error)
        return;

    bool is_removed = cv_worktree_remove(worktree);

    if (is_merged)
        worktree->state = CV_WORKTREE_MERGED;
    else
        worktree->state = is_removed ? CV_WORKTREE_REMOVED : CV_WORKTREE_UNMERGED;
}

static void finish(Job *job)
{
    CvGit *git = &job->git;
    CvWorktree *worktree = job->worktree;
    g_auto(CvWorktreeLock) lock = cv_worktree_lock(git, worktree);
    g_autoptr(CvMergeOrigin) origin = collect_work(git, worktree, worktree->repository);

    if (git->error && worktree->is_prepared)
        worktree->state = CV_WORKTREE_UNMERGED;
    if (origin || git->error)
        cv_worktree_check_leftovers(worktree);
    else
        retire(git, worktree, cv_merge_has_landed(git, worktree->repository, worktree->commit));
}

static void merge(Job *job)
{
    CvGit *git = &job->git;
    CvWorktree *worktree = job->worktree;
    g_auto(CvWorktreeLock) lock = cv_worktree_lock(git, worktree);

    if (job->host && !cv_worktree_exists(job->host))
        cv_git_fail(git, "the worktree %s is gone, so there is nothing to merge into",
                    job->host->path);

    const char *top = settle_host(job);
    g_autoptr(CvMergeOrigin) origin = collect_work(git, worktree, top);

    if (origin)
        cv_merge_task_work(git, worktree, origin, top, job->message);

    bool is_merged = origin ? !git->error : cv_merge_has_landed(git, top, worktree->commit);

    if (!is_merged && worktree->commit && worktree->state == CV_WORKTREE_UNMERGED)
        cv_git_fail(git, "its branch %s no longer holds its work, which was the commit %.12s",
                    worktree->branch, worktree->commit);
    retire(git, worktree, is_merged);
    if (!is_merged && cv_worktree_has_leftovers(worktree) && !git->error)
        cv_git_fail(git, "git took none of its work, and %s", worktree->warning);
}

static void run_in_thread(void *user)
{
    static void (*const steps[])(Job *) = {
        [CV_WORKTREE_PLAN] = plan,
        [CV_WORKTREE_CREATE] = create,
        [CV_WORKTREE_ACTIVATE] = activate,
        [CV_WORKTREE_FINISH] = finish,
        [CV_WORKTREE_FINISH_HURRIED] = finish,
        [CV_WORKTREE_MERGE] = merge,
    };
    Job *job = user;

    g_clear_pointer(&job->worktree->warning, g_free);
    steps[job->step](job);
    if (job->step == CV_WORKTREE_FINISH || job->step == CV_WORKTREE_MERGE)
        cv_trash_erase(job->worktree);
}

static void on_ended(void *user)
{
    g_autofree Job *job = user;
    g_autoptr(GError) error = job->git.error;

    cv_worktree_free(job->host);
    g_free(job->message);
    job->done(job->worktree, error, job->user);
}

static void cancel(CvOp *op)
{
    Job *job = (Job *)op;

    if (job->step != CV_WORKTREE_ACTIVATE && job->step != CV_WORKTREE_FINISH)
        job->is_cancelled = true;
}

static CvOp *start(uv_loop_t *loop, CvWorktreeStep step, const CvWorktree *worktree,
                   const CvWorktree *host, const char *message, CvWorktreeDoneFn done, void *user)
{
    Job *job = g_new(Job, 1);

    *job = (Job){.op.cancel = cancel,
                 .step = step,
                 .worktree = cv_worktree_copy(worktree),
                 .host = host ? cv_worktree_copy(host) : NULL,
                 .message = cv_text_is_blank(message) ? NULL : g_strdup(message),
                 .git.is_cancelled = &job->is_cancelled,
                 .done = done,
                 .user = user};
    /* Plans go last, so that a hundred spawns do not keep the first task from starting. */
    if (step == CV_WORKTREE_PLAN)
        cv_git_thread_run_last(loop, run_in_thread, on_ended, job);
    else
        cv_git_thread_run(loop, run_in_thread, on_ended, job);
    return &job->op;
}

CvOp *cv_worktree_step_start(uv_loop_t *loop, CvWorktreeStep step, const CvWorktree *worktree,
                             const CvWorktree *host, CvWorktreeDoneFn done, void *user)
{
    return start(loop, step, worktree, host, NULL, done, user);
}

CvOp *cv_worktree_merge_start(uv_loop_t *loop, const CvWorktree *worktree, const CvWorktree *host,
                              const char *message, CvWorktreeDoneFn done, void *user)
{
    return start(loop, CV_WORKTREE_MERGE, worktree, host, message, done, user);
}
