#include "remote/worker/git_sync.h"

#include "core/value_codec.h"
#include "git/bundle.h"
#include "git/folder.h"
#include "git/git_thread.h"
#include "git/inventory.h"
#include "git/trash.h"

/* A trip packs on a thread, asks the session, and unpacks on a thread. */
typedef struct {
    CvCourier *courier;
    CvTripKind kind;
    CvWorktree *worktree;
    CvGit git;
    json_t *known;  /* commits that the receiver of the parcel has */
    json_t *parcel; /* as in git/bundle.h */
    CvDoneFn done;
    void *user;
} Trip;

struct CvCourier {
    CvUplink *uplink;
    const char *repository;
    char *shared_commit;
    GQueue trips; /* the first is under way */
};

static void start_next(CvCourier *courier);

static void finish(void *user)
{
    g_autofree Trip *trip = user;
    g_autoptr(GError) error = trip->git.error;
    CvCourier *courier = trip->courier;
    const char *tip = cv_json_get_text(trip->parcel, "tip");

    if (tip && !error) {
        g_free(courier->shared_commit);
        courier->shared_commit = g_strdup(tip);
    }
    cv_worktree_free(trip->worktree);
    json_decref(trip->known);
    json_decref(trip->parcel);
    g_queue_pop_head(&courier->trips);
    start_next(courier);
    cv_soon_schedule(courier->uplink->wake);
    trip->done(error, trip->user);
}

static void unpack_in_thread(void *user)
{
    Trip *trip = user;

    if (trip->kind == CV_TRIP_PULL)
        cv_bundle_merge(&trip->git, trip->worktree, trip->parcel);
    else if (!cv_bundle_unpack(&trip->git, trip->courier->repository, trip->parcel))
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
    cv_git_thread_run(trip->courier->uplink->wake->loop, unpack_in_thread, finish, trip);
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
        trip->known = cv_bundle_list_commits(&trip->git, trip->courier->repository);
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
    CvUplink *uplink = trip->courier->uplink;
    bool is_push = trip->kind == CV_TRIP_PUSH;
    g_autofree char *leftovers = is_push ? describe_leftovers(trip->worktree) : NULL;
    bool has_nothing_to_push = is_push && !leftovers && !json_object_get(trip->parcel, "bundle");

    if (trip->git.error || trip->kind == CV_TRIP_REMOVE || has_nothing_to_push)
        finish(trip);
    else if (is_push)
        cv_uplink_ask(uplink,
                      json_pack("{ss sO ss*}", "type", "push", "parcel", trip->parcel, "leftovers",
                                leftovers),
                      on_reply, trip);
    else
        cv_uplink_ask(uplink, json_pack("{ss sO}", "type", "pull", "known", trip->known), on_reply,
                      trip);
}

static void start_next(CvCourier *courier)
{
    Trip *trip = g_queue_peek_head(&courier->trips);

    if (!trip)
        return;
    trip->known = json_pack("[s*]", courier->shared_commit);
    cv_git_thread_run(courier->uplink->wake->loop, pack_in_thread, on_packed, trip);
}

CvCourier *cv_courier_new(CvUplink *uplink, const char *repository)
{
    CvCourier courier = {.uplink = uplink, .repository = repository};

    return g_memdup2(&courier, sizeof courier);
}

void cv_courier_send(CvCourier *courier, CvTripKind kind, const CvWorktree *worktree, CvDoneFn done,
                     void *user)
{
    Trip trip = {.courier = courier,
                 .kind = kind,
                 .worktree = worktree ? cv_worktree_copy(worktree) : NULL,
                 .done = done,
                 .user = user};

    g_queue_push_tail(&courier->trips, g_memdup2(&trip, sizeof trip));
    if (courier->trips.length == 1)
        start_next(courier);
}

const char *cv_courier_shared_commit(const CvCourier *courier)
{
    return courier->shared_commit;
}

bool cv_courier_is_idle(const CvCourier *courier)
{
    return courier->trips.length == 0;
}

void cv_courier_free(CvCourier *courier)
{
    if (!courier)
        return;
    g_free(courier->shared_commit);
    g_free(courier);
}
