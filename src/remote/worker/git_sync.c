#include "remote/worker/git_sync.h"

#include "base/text.h"
#include "core/value_codec.h"
#include "git/bundle.h"
#include "git/folder.h"
#include "git/git_thread.h"
#include "git/inventory.h"
#include "git/trash.h"

/* A transfer packs on a thread, asks the session, and unpacks on a thread. */
typedef struct {
    CvGitSync *git_sync;
    CvGitSyncKind kind;
    CvWorktree *worktree;
    CvGit git;
    json_t *known;  /* commits that the receiver of the parcel has */
    json_t *parcel; /* as in git/bundle.h */
    CvDoneFn done;
    void *user;
} Transfer;

struct CvGitSync {
    CvRpcClient *rpc_client;
    const char *repository;
    char *shared_commit;
    GQueue transfers; /* the first is under way */
};

static void start_next(CvGitSync *git_sync);

static void finish(void *user)
{
    g_autofree Transfer *transfer = user;
    g_autoptr(GError) error = transfer->git.error;
    CvGitSync *git_sync = transfer->git_sync;
    const char *tip = cv_json_get_text(transfer->parcel, "tip");

    if (tip && !error) {
        cv_text_assign(&git_sync->shared_commit, tip);
    }
    cv_worktree_free(transfer->worktree);
    json_decref(transfer->known);
    json_decref(transfer->parcel);
    g_queue_pop_head(&git_sync->transfers);
    start_next(git_sync);
    cv_soon_schedule(git_sync->rpc_client->wake);
    transfer->done(error, transfer->user);
}

static void unpack_in_thread(void *user)
{
    Transfer *transfer = user;

    if (transfer->kind == CV_GIT_SYNC_PULL)
        cv_bundle_merge(&transfer->git, transfer->worktree, transfer->parcel);
    else if (!cv_bundle_unpack(&transfer->git, transfer->git_sync->repository, transfer->parcel))
        cv_git_fail(&transfer->git, "the session named no commit to start from");
}

static void on_reply(const json_t *reply, void *user)
{
    Transfer *transfer = user;

    transfer->git.error =
        reply ? cv_error_decode(json_object_get(reply, "error")) : cv_error_new_cancelled();
    if (transfer->git.error || transfer->kind == CV_GIT_SYNC_PUSH) {
        finish(transfer);
        return;
    }
    transfer->parcel = json_deep_copy(json_object_get(reply, "parcel"));
    cv_git_thread_run(transfer->git_sync->rpc_client->wake->loop, unpack_in_thread, finish,
                      transfer);
}

static void remove_copy(CvGit *git, CvWorktree *worktree)
{
    g_auto(CvWorktreeLock) lock = cv_worktree_lock(git, worktree);

    if (!cv_worktree_remove(worktree))
        cv_git_fail(git, "%s", worktree->warning);
}

static void pack_in_thread(void *user)
{
    Transfer *transfer = user;

    switch (transfer->kind) {
    case CV_GIT_SYNC_FETCH:
        json_decref(transfer->known);
        transfer->known = cv_bundle_list_commits(&transfer->git, transfer->git_sync->repository);
        break;
    case CV_GIT_SYNC_PUSH:
        transfer->parcel = cv_bundle_pack(&transfer->git, transfer->worktree, transfer->known);
        break;
    case CV_GIT_SYNC_PULL:
        break;
    case CV_GIT_SYNC_REMOVE:
        remove_copy(&transfer->git, transfer->worktree);
        cv_trash_erase(transfer->worktree);
        break;
    }
}

/* Returns NULL unless the worktree's task has ended with leftovers. */
static char *describe_leftovers(const CvWorktree *worktree)
{
    g_autofree char *names = cv_worktree_name_leftovers(worktree);

    return *names && worktree->state != CV_WORKTREE_ACTIVE
               ? g_strdup_printf("%s (%s)", worktree->path, names)
               : NULL;
}

static void on_packed(void *user)
{
    Transfer *transfer = user;
    CvRpcClient *rpc_client = transfer->git_sync->rpc_client;
    bool is_push = transfer->kind == CV_GIT_SYNC_PUSH;
    g_autofree char *leftovers = is_push ? describe_leftovers(transfer->worktree) : NULL;
    bool has_nothing_to_push =
        is_push && !leftovers && !json_object_get(transfer->parcel, "bundle");

    if (transfer->git.error || transfer->kind == CV_GIT_SYNC_REMOVE || has_nothing_to_push)
        finish(transfer);
    else if (is_push)
        cv_rpc_client_ask(rpc_client,
                          json_pack("{ss sO ss*}", "type", "push", "parcel", transfer->parcel,
                                    "leftovers", leftovers),
                          on_reply, transfer);
    else
        cv_rpc_client_ask(rpc_client,
                          json_pack("{ss sO}", "type", "pull", "known", transfer->known), on_reply,
                          transfer);
}

static void start_next(CvGitSync *git_sync)
{
    Transfer *transfer = g_queue_peek_head(&git_sync->transfers);

    if (!transfer)
        return;
    transfer->known = json_pack("[s*]", git_sync->shared_commit);
    cv_git_thread_run(git_sync->rpc_client->wake->loop, pack_in_thread, on_packed, transfer);
}

CvGitSync *cv_git_sync_new(CvRpcClient *rpc_client, const char *repository)
{
    CvGitSync git_sync = {.rpc_client = rpc_client, .repository = repository};

    return g_memdup2(&git_sync, sizeof git_sync);
}

void cv_git_sync_send(CvGitSync *git_sync, CvGitSyncKind kind, const CvWorktree *worktree,
                      CvDoneFn done, void *user)
{
    Transfer transfer = {.git_sync = git_sync,
                         .kind = kind,
                         .worktree = worktree ? cv_worktree_copy(worktree) : NULL,
                         .done = done,
                         .user = user};

    g_queue_push_tail(&git_sync->transfers, g_memdup2(&transfer, sizeof transfer));
    if (git_sync->transfers.length == 1)
        start_next(git_sync);
}

const char *cv_git_sync_shared_commit(const CvGitSync *git_sync)
{
    return git_sync->shared_commit;
}

bool cv_git_sync_is_idle(const CvGitSync *git_sync)
{
    return git_sync->transfers.length == 0;
}

void cv_git_sync_free(CvGitSync *git_sync)
{
    if (!git_sync)
        return;
    g_free(git_sync->shared_commit);
    g_free(git_sync);
}
