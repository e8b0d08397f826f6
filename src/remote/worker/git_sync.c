#include "remote/worker/git_sync.h"

#include "base/text.h"
#include "core/value_codec.h"
#include "git/bundle.h"
#include "git/folder.h"
#include "git/git_thread.h"
#include "git/inventory.h"
#include "git/trash.h"

/* A trip packs on a thread, asks the session, and unpacks on a thread. */
typedef struct {
    CvGitSync *git_sync;
    CvTripKind kind;
    CvWorktree *worktree;
    CvGit git;
    json_t *known;  /* commits that the receiver of the parcel has */
    json_t *parcel; /* as in git/bundle.h */
    CvDoneFn done;
    void *user;
} Trip;

struct CvGitSync {
    CvRpcClient *rpc_client;
    const char *repository;
    char *shared_commit;
    GQueue trips; /* the first is under way */
};

static void start_next(CvGitSync *git_sync);

static void finish(void *user)
{
    g_autofree Trip *trip = user;
    g_autoptr(GError) error = trip->git.error;
    CvGitSync *git_sync = trip->git_sync;
    const char *tip = cv_json_get_text(trip->parcel, "tip");

    if (tip && !error) {
        cv_text_assign(&git_sync->shared_commit, tip);
    }
    cv_worktree_free(trip->worktree);
    json_decref(trip->known);
    json_decref(trip->parcel);
    g_queue_pop_head(&git_sync->trips);
    start_next(git_sync);
    cv_soon_schedule(git_sync->rpc_client->wake);
    trip->done(error, trip->user);
}

static void unpack_in_thread(void *user)
{
    Trip *trip = user;

    if (trip->kind == CV_TRIP_PULL)
        cv_bundle_merge(&trip->git, trip->worktree, trip->parcel);
    else if (!cv_bundle_unpack(&trip->git, trip->git_sync->repository, trip->parcel))
        cv_git_fail(&trip->git, "the session named no commit to start from");
}

static void on_reply(const json_t *reply, void *user)
{
    Trip *trip = user;

    trip->git.error =
        reply ? cv_error_decode(json_object_get(reply, "error")) : cv_error_new_cancelled();
    if (trip->git.error || trip->kind == CV_TRIP_PUSH) {
        finish(trip);
        return;
    }
    trip->parcel = json_deep_copy(json_object_get(reply, "parcel"));
    cv_git_thread_run(trip->git_sync->rpc_client->wake->loop, unpack_in_thread, finish, trip);
}

static void remove_copy(CvGit *git, CvWorktree *worktree)
{
    g_auto(CvWorktreeLock) lock = cv_worktree_lock(git, worktree);

    if (!cv_worktree_remove(worktree))
        cv_git_fail(git, "%s", worktree->warning);
}

static void pack_in_thread(void *user)
{
    Trip *trip = user;

    switch (trip->kind) {
    case CV_TRIP_FETCH:
        json_decref(trip->known);
        trip->known = cv_bundle_list_commits(&trip->git, trip->git_sync->repository);
        break;
    case CV_TRIP_PUSH:
        trip->parcel = cv_bundle_pack(&trip->git, trip->worktree, trip->known);
        break;
    case CV_TRIP_PULL:
        break;
    case CV_TRIP_REMOVE:
        remove_copy(&trip->git, trip->worktree);
        cv_trash_erase(trip->worktree);
        break;
    }
}

/* Returns NULL unless its task has ended with some. */
static char *describe_leftovers(const CvWorktree *worktree)
{
    g_autofree char *names = cv_worktree_name_leftovers(worktree);

    return *names && worktree->state != CV_WORKTREE_ACTIVE
               ? g_strdup_printf("%s (%s)", worktree->path, names)
               : NULL;
}

static void on_packed(void *user)
{
    Trip *trip = user;
    CvRpcClient *rpc_client = trip->git_sync->rpc_client;
    bool is_push = trip->kind == CV_TRIP_PUSH;
    g_autofree char *leftovers = is_push ? describe_leftovers(trip->worktree) : NULL;
    bool has_nothing_to_push = is_push && !leftovers && !json_object_get(trip->parcel, "bundle");

    if (trip->git.error || trip->kind == CV_TRIP_REMOVE || has_nothing_to_push)
        finish(trip);
    else if (is_push)
        cv_rpc_client_ask(rpc_client,
                          json_pack("{ss sO ss*}", "type", "push", "parcel", trip->parcel,
                                    "leftovers", leftovers),
                          on_reply, trip);
    else
        cv_rpc_client_ask(rpc_client, json_pack("{ss sO}", "type", "pull", "known", trip->known),
                          on_reply, trip);
}

static void start_next(CvGitSync *git_sync)
{
    Trip *trip = g_queue_peek_head(&git_sync->trips);

    if (!trip)
        return;
    trip->known = json_pack("[s*]", git_sync->shared_commit);
    cv_git_thread_run(git_sync->rpc_client->wake->loop, pack_in_thread, on_packed, trip);
}

CvGitSync *cv_git_sync_new(CvRpcClient *rpc_client, const char *repository)
{
    CvGitSync git_sync = {.rpc_client = rpc_client, .repository = repository};

    return g_memdup2(&git_sync, sizeof git_sync);
}

void cv_git_sync_send(CvGitSync *git_sync, CvTripKind kind, const CvWorktree *worktree,
                      CvDoneFn done, void *user)
{
    Trip trip = {.git_sync = git_sync,
                 .kind = kind,
                 .worktree = worktree ? cv_worktree_copy(worktree) : NULL,
                 .done = done,
                 .user = user};

    g_queue_push_tail(&git_sync->trips, g_memdup2(&trip, sizeof trip));
    if (git_sync->trips.length == 1)
        start_next(git_sync);
}

const char *cv_git_sync_shared_commit(const CvGitSync *git_sync)
{
    return git_sync->shared_commit;
}

bool cv_git_sync_is_idle(const CvGitSync *git_sync)
{
    return git_sync->trips.length == 0;
}

void cv_git_sync_free(CvGitSync *git_sync)
{
    if (!git_sync)
        return;
    g_free(git_sync->shared_commit);
    g_free(git_sync);
}
