#include "runtime/task/worktree.h"

#include "base/path.h"
#include "git/steps.h"
#include "runtime/task/hooks.h"
#include "runtime/task/progress.h"
#include "tools/mcp/pool.h"

/* Each phase but the first two names what is awaited, and only that leads to the next phase. */
typedef enum {
    PHASE_CLOSED,
    PHASE_OPEN,
    PHASE_RESERVING,
    PHASE_QUEUEING,
    PHASE_PLANNING,
    PHASE_RECORDING,
    PHASE_CREATING,
    PHASE_IN_HOOKS,
    PHASE_ACTIVATING,
    PHASE_STOPPING_SERVERS,
    PHASE_FINISHING,
    PHASE_MERGING,
} Phase;

struct CvTaskWorktree {
    CvTask *owner;
    CvWorktree *worktree;
    char *directory; /* a copy that lasts, for `tools` */
    CvToolContext tools;

    Phase phase;
    CvSoon step;
    CvOp *operation;
    GError *error; /* of what was awaited */
    CvHookOutcome hooks;
    CvSlots *reserved_slots; /* those that its owner needs in order to run */
    CvTicket reservation;    /* of one of them, until its owner runs */
    CvTicket ticket;         /* for a command slot, while it is being made */
    bool has_plan;           /* its spawn made a plan that has not been carried out */
    bool needs_closing;

    GQueue waiters;
    CvSoon *closed; /* the owner's, while it waits */
    CvDoneFn merged;
    void *merged_user;
};

/* A task that waits to take a turn in it. */
typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvTaskWorktree *place;
    CvSoon finish;
    GError *error;
    CvDoneFn done;
    void *user;
} Waiter;

static void record(const CvTaskWorktree *place)
{
    CvEvent *event = cv_task_new_record(place->owner, CV_EVENT_WORKTREE);

    event->details = cv_worktree_to_json(place->worktree);
    event->needs_sync = true;
    cv_task_record(place->owner, event);
}

static void on_step_done(CvWorktree *after, const GError *error, void *user)
{
    CvTaskWorktree *place = user;

    cv_worktree_free(place->worktree);
    place->worktree = after;
    place->operation = NULL;
    place->error = error ? g_error_copy(error) : NULL;
    cv_soon_schedule(&place->step);
}

/* `host` is the task from whose checkout the worktree is planned, or NULL. */
static void take_step(CvTaskWorktree *place, Phase phase, CvWorktreeStep step, const CvTask *host)
{
    place->phase = phase;
    place->operation =
        cv_worktree_step_start(place->step.loop, step, place->worktree,
                               host ? cv_task_worktree(host) : NULL, on_step_done, place);
}

static void note_warning(const CvTaskWorktree *place)
{
    if (place->worktree->warning)
        cv_task_note_remark(place->owner, place->worktree->warning);
}

static void admit_waiters(CvTaskWorktree *place, const GError *error)
{
    for (Waiter *waiter; (waiter = g_queue_pop_head(&place->waiters));) {
        waiter->error = error ? g_error_copy(error) : NULL;
        cv_soon_schedule(&waiter->finish);
    }
}

static void record_plan(CvTaskWorktree *place)
{
    place->phase = PHASE_RECORDING;
    place->has_plan = false;
    place->needs_closing = true;
    note_warning(place);
    if (place->worktree->state == CV_WORKTREE_PLANNED)
        record(place);
    cv_journal_wait(place->owner->tree->journal, &place->step);
}

static void queue_for_making(CvTaskWorktree *place)
{
    place->phase = PHASE_QUEUEING;
    cv_slots_acquire(place->tools.command_slots, &place->ticket, false, &place->step);
}

/* A task that has begun, or that another task is blocked on, is about to run anyway. */
static void begin_opening(CvTaskWorktree *place)
{
    CvTask *owner = place->owner;

    if (owner->status != CV_STATUS_QUEUED || !owner->is_background) {
        queue_for_making(place);
        return;
    }
    place->phase = PHASE_RESERVING;
    place->reserved_slots = owner->agent->kind == CV_AGENT_HARNESS && !owner->is_remote
                                ? cv_task_harness_slots(owner)
                                : &owner->tree->services->slots;
    cv_slots_reserve(place->reserved_slots, &place->reservation, &place->step);
}

static void end_reservation(CvTaskWorktree *place)
{
    if (place->reserved_slots)
        cv_slots_release(g_steal_pointer(&place->reserved_slots), &place->reservation);
}

/* Serves whoever waits for the worktree, which must be open or closed. */
static void serve(CvTaskWorktree *place)
{
    if (place->closed)
        cv_soon_schedule(g_steal_pointer(&place->closed));
    if (place->waiters.length == 0)
        return;
    if (place->phase == PHASE_OPEN)
        admit_waiters(place, NULL);
    else
        begin_opening(place);
}

static void rest(CvTaskWorktree *place, Phase phase)
{
    cv_slots_release(place->tools.command_slots, &place->ticket);
    place->phase = phase;
    serve(place);
}

static void run_hooks(CvTaskWorktree *place)
{
    const CvWorktree *worktree = place->worktree;
    /* A remote task works in a copy on its worker, and the hooks run there. */
    CvStage stage =
        worktree->is_prepared || place->owner->is_remote ? CV_STAGE_NEVER : CV_STAGE_WORKTREE;

    place->phase = PHASE_IN_HOOKS;
    place->owner->has_worktree_on_disk = true;
    cv_task_consult(place->owner, (CvConsultation){stage, NULL, &place->hooks, &place->step},
                    "{ss ss ss}", "worktree_path", worktree->path, "worktree_branch",
                    worktree->branch, "worktree_source_dir", place->owner->tree->tools.directory);
}

/* A cancelled opening starts over if another task has begun to wait since. */
static void give_up_opening(CvTaskWorktree *place, const GError *cause)
{
    if (cause && cv_error_code_of(cause) != CV_ERROR_CANCELLED) {
        g_autoptr(GError) error = g_error_new(
            CV_ERROR, cv_error_code_of(cause) == CV_ERROR_HOOK ? CV_ERROR_HOOK : CV_ERROR_WORKTREE,
            "its worktree could not be made: %s", cause->message);

        admit_waiters(place, error);
    }
    end_reservation(place);
    rest(place, PHASE_CLOSED);
}

/* This is also called when a task stops waiting, which can be before a ticket is granted. */
static void go_on_waiting(CvTaskWorktree *place)
{
    if (place->waiters.length == 0)
        give_up_opening(place, NULL);
    else if (place->phase == PHASE_RESERVING && place->reservation.is_granted)
        queue_for_making(place);
    else if (place->ticket.is_granted && place->has_plan)
        record_plan(place);
    else if (place->ticket.is_granted)
        take_step(place, PHASE_PLANNING, CV_WORKTREE_PLAN, place->owner->parent);
}

static void go_on_opening(CvTaskWorktree *place)
{
    if (place->phase == PHASE_PLANNING)
        record_plan(place);
    else if (place->phase == PHASE_RECORDING)
        take_step(place, PHASE_CREATING, CV_WORKTREE_CREATE, NULL);
    else if (place->phase == PHASE_CREATING)
        run_hooks(place);
    else
        take_step(place, PHASE_ACTIVATING, CV_WORKTREE_ACTIVATE, NULL);
}

static void after_finishing(CvTaskWorktree *place, const GError *error)
{
    place->needs_closing = false;
    place->owner->has_worktree_on_disk = false;
    if (error && place->worktree->is_prepared) {
        g_autoptr(GError) failure = g_error_new(
            CV_ERROR, CV_ERROR_WORKTREE, "its work could not be committed, and stays in %s: %s",
            place->worktree->path, error->message);

        cv_task_note_remark(place->owner, failure->message);
        cv_task_fail(place->owner, failure);
    } else if (error) {
        cv_worktree_warn(place->worktree, "the worktree %s could not be removed: %s",
                         place->worktree->path, error->message);
    }
    /* A worker tells the session of leftovers itself, with its own name. */
    if (!place->owner->tree->upstream || !cv_worktree_has_leftovers(place->worktree))
        note_warning(place);
    record(place);
    rest(place, PHASE_CLOSED);
}

static void after_merging(CvTaskWorktree *place, const GError *error)
{
    place->needs_closing &= error != NULL;
    record(place);
    place->phase = PHASE_CLOSED;
    place->merged(error, place->merged_user);
    if (place->phase == PHASE_CLOSED)
        serve(place);
}

static void advance(void *user)
{
    CvTaskWorktree *place = user;
    g_autoptr(GError) error =
        place->error ? g_steal_pointer(&place->error) : cv_outcome_error(&place->hooks);

    cv_outcome_clear(&place->hooks);
    switch (place->phase) {
    case PHASE_CLOSED:
    case PHASE_OPEN:
        g_assert_not_reached();
    case PHASE_RESERVING:
    case PHASE_QUEUEING:
        go_on_waiting(place);
        break;
    case PHASE_PLANNING:
    case PHASE_RECORDING:
    case PHASE_CREATING:
    case PHASE_IN_HOOKS:
        if (error || place->waiters.length == 0)
            give_up_opening(place, error);
        else
            go_on_opening(place);
        break;
    case PHASE_ACTIVATING:
        record(place);
        if (error)
            give_up_opening(place, error);
        else
            rest(place, PHASE_OPEN);
        break;
    case PHASE_STOPPING_SERVERS:
        take_step(place, PHASE_FINISHING,
                  place->owner->tree->is_hurried ? CV_WORKTREE_FINISH_HURRIED : CV_WORKTREE_FINISH,
                  NULL);
        break;
    case PHASE_FINISHING:
        after_finishing(place, error);
        break;
    case PHASE_MERGING:
        after_merging(place, error);
        break;
    }
}

static bool is_at_rest(const CvTaskWorktree *place)
{
    return place->phase == PHASE_CLOSED || place->phase == PHASE_OPEN;
}

static CvTaskWorktree *own_place(const CvTask *task)
{
    return task->owns_worktree ? task->worktree : NULL;
}

void cv_task_restore_worktree(CvTask *task, const json_t *details)
{
    CvTaskWorktree *place = own_place(task);

    if (!place)
        return;
    cv_worktree_free(place->worktree);
    place->worktree = cv_worktree_from_json(details, NULL);
    place->has_plan = false;
    place->needs_closing = place->worktree->state <= CV_WORKTREE_ACTIVE;
}

const CvWorktree *cv_task_worktree(const CvTask *task)
{
    return task->worktree ? task->worktree->worktree : NULL;
}

const CvWorktree *cv_task_own_worktree(const CvTask *task)
{
    return own_place(task) ? task->worktree->worktree : NULL;
}

static void finish_waiter(void *user)
{
    g_autofree Waiter *waiter = user;
    g_autoptr(GError) error = waiter->error;

    waiter->done(error, waiter->user);
}

static void cancel_waiter(CvOp *op)
{
    Waiter *waiter = (Waiter *)op;
    CvTaskWorktree *place = waiter->place;

    g_queue_remove(&place->waiters, waiter);
    if (!waiter->error)
        waiter->error = cv_error_new_cancelled();
    cv_soon_schedule(&waiter->finish);
    if (place->waiters.length == 0 && place->operation)
        place->operation->cancel(place->operation);
    if (place->phase == PHASE_RESERVING || place->phase == PHASE_QUEUEING)
        cv_soon_schedule(&place->step);
}

/* The rules on paths know only the worktrees of the checkout that the session runs in. */
static bool check_site(const CvTaskWorktree *place, GError **error)
{
    const char *folder = place->owner->tree->worktrees.folder;

    return (folder && cv_path_below(folder, place->worktree->path)) ||
           cv_fail(error,
                   "its worktree belongs to %s; run the session there, with the same "
                   "XDG_STATE_HOME as before",
                   place->worktree->repository);
}

CvOp *cv_task_enter_worktree(CvTask *task, CvDoneFn done, void *user)
{
    CvTaskWorktree *place = task->worktree;
    Waiter *waiter = g_new(Waiter, 1);

    *waiter = (Waiter){.op.cancel = cancel_waiter, .place = place, .done = done, .user = user};
    cv_soon_init(&waiter->finish, task->loop, finish_waiter, waiter);
    if (!check_site(place, &waiter->error)) {
        cv_soon_schedule(&waiter->finish);
        return &waiter->op;
    }
    if (place->phase != PHASE_OPEN)
        cv_task_note_activity(task, "waiting for its worktree");
    g_queue_push_tail(&place->waiters, waiter);
    if (is_at_rest(place))
        serve(place);
    return &waiter->op;
}

void cv_task_worktree_note_running(CvTask *task)
{
    CvTaskWorktree *place = own_place(task);

    if (place && place->phase == PHASE_OPEN)
        end_reservation(place);
}

void cv_task_note_remote_leftovers(CvTask *task, const char *leftovers)
{
    CvTaskWorktree *place = task->worktree;
    g_autofree char *line = g_strconcat(task->worker ? task->worker : "", ":", leftovers, NULL);
    g_autofree char *remark =
        g_strconcat("work that its branch lacks is kept on the worker ", line, NULL);

    cv_task_note_remark(task, remark);
    json_array_append_new(place->worktree->remote_leftovers, cv_json_text(line));
    record(place);
}

/* The task has ended before its worktree was made. */
static void drop_plan(CvTaskWorktree *place)
{
    place->has_plan = false;
    place->worktree->state = CV_WORKTREE_REMOVED;
    record(place);
}

/* Commits the work of a task that is ending, and then puts the worktree on its receipt. */
static bool close_worktree(CvTask *task, CvSoon *wake)
{
    CvTaskWorktree *place = task->worktree;

    if (is_at_rest(place))
        end_reservation(place);
    if (is_at_rest(place) && place->has_plan)
        drop_plan(place);
    if (is_at_rest(place) && !place->needs_closing) {
        if (place->worktree->base_commit)
            task->result->worktree = cv_worktree_to_json(place->worktree);
        return false;
    }
    place->closed = wake;
    if (is_at_rest(place)) {
        place->phase = PHASE_STOPPING_SERVERS;
        cv_task_note_activity(task, "committing its work");
        cv_mcp_pool_close(place->tools.servers, &place->step);
    }
    return true;
}

bool cv_task_merge_worktree(CvTask *task, const CvTask *caller, const char *message, CvDoneFn done,
                            void *user, GError **error)
{
    CvTaskWorktree *place = own_place(task);

    if (!place || !place->worktree->base_commit)
        return cv_fail(error, "it has no worktree of its own");
    if (task->lifecycle.phase != CV_PHASE_IDLE)
        return cv_fail(error, "it is still %s. Wait for it, or stop it.",
                       cv_status_name(task->status));
    if (place->phase != PHASE_CLOSED)
        return cv_fail(error, "it is being merged already");
    if (cv_worktree_is_fully_merged(place->worktree))
        return cv_fail(error, "it has been merged already");
    place->merged = done;
    place->merged_user = user;
    place->phase = PHASE_MERGING;
    place->operation = cv_worktree_merge_start(
        place->step.loop, place->worktree, cv_task_worktree(caller), message, on_step_done, place);
    return true;
}

void cv_task_cancel_merge(const CvTask *task)
{
    const CvTaskWorktree *place = own_place(task);

    if (place && place->phase == PHASE_MERGING && place->operation)
        place->operation->cancel(place->operation);
}

/* This leaves what is on the disk. */
static void free_worktree(CvTask *task)
{
    CvTaskWorktree *place = task->worktree;

    g_assert(place->phase == PHASE_CLOSED);
    cv_mcp_pool_free(place->tools.servers);
    cv_worktree_free(place->worktree);
    g_free(place->directory);
    g_free(place);
}

void cv_task_adopt_worktree(CvTask *task, const json_t *details)
{
    static const CvTaskResource resource = {.close = close_worktree, .free = free_worktree};

    if (!details)
        return;

    CvWorktree *worktree = cv_worktree_from_json(details, NULL);
    CvTaskWorktree *place = g_new(CvTaskWorktree, 1);

    *place = (CvTaskWorktree){.owner = task,
                              .worktree = worktree,
                              .directory = g_strdup(worktree->directory),
                              .tools = task->tree->tools,
                              .has_plan = worktree->base_commit != NULL};
    place->tools.directory = place->directory;
    place->tools.servers = cv_mcp_pool_new();
    cv_soon_init(&place->step, task->loop, advance, place);
    task->worktree = place;
    task->owns_worktree = true;
    task->tools = &place->tools;
    cv_task_add_resource(task, &resource);
}
