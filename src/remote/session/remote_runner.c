#include "remote/session/remote_runner.h"

#include <string.h>

#include "remote/session/attempt_log.h"
#include "remote/session/connection.h"
#include "remote/session/job.h"
#include "runtime/task/progress.h"
#include "runtime/task/spending.h"

enum {
    /* The number is limited because the task itself may be what kills its workers. */
    MAX_LOSSES_IN_A_TURN = 5
};

typedef enum {
    REMOTE_IDLE,
    REMOTE_READING_HISTORY, /* it reads the task's records */
    REMOTE_READY,
    REMOTE_RESERVING, /* it waits for the budget of the task's first request */
    REMOTE_OFFERED,
    REMOTE_ASSIGNED,
    REMOTE_WINDING_UP, /* it waits for the RPCs of closed attempts */
} RemoteState;

typedef struct {
    CvRunner runner; /* first, so the handle converts back */
    CvDispatchContext *context;
    CvTask *task;

    RemoteState state;
    CvSoon step;
    CvSoon committed;
    CvAttemptHistory earlier;
    CvReservation reservation;
    CvOffer *offer;
    CvSessionAttempt *attempt;
    CvEvent *beginning; /* the record of that attempt's start, once it has its job */
    GSList *closed;     /* the closed attempts that still have RPCs */
    char *loss;         /* why the last attempt was lost, until that is recorded */
    int losses;
    bool has_silent_worker; /* the last worker went silent, so it is not asked again */

    CvTurnKind kind;
    char *message;
    GError *error;
    CvDoneFn done;
    void *user;
} RemoteRunner;

static void enter(RemoteRunner *remote, RemoteState state)
{
    remote->state = state;
    cv_soon_schedule(&remote->step);
}

/* Takes `error`, which may be NULL. Only the first error is kept. */
static void set_error(RemoteRunner *remote, GError *error)
{
    if (remote->error)
        g_clear_error(&error);
    else
        remote->error = error;
}

static void on_records(const GPtrArray *records, const GError *error, void *user)
{
    RemoteRunner *remote = user;

    remote->earlier = cv_attempt_history_read(records);
    set_error(remote, error ? g_error_copy(error) : NULL);
    if (cv_attempt_history_attempt_is(&remote->earlier, "began"))
        cv_attempt_write_off(remote->context, remote->task, &remote->earlier, remote->loss);
    g_clear_pointer(&remote->loss, g_free);
    enter(remote, REMOTE_READY);
}

static void read_records(void *user)
{
    RemoteRunner *remote = user;
    const CvTask *task = remote->task;
    CvRecordQuery query = {task->replay.first_record, .is_of_one_task = true, .task_id = task->id};

    task->tree->store->read(task->tree->store, query, G_MAXSIZE, on_records, remote);
}

static void read_history(RemoteRunner *remote)
{
    remote->state = REMOTE_READING_HISTORY;
    cv_attempt_history_clear(&remote->earlier);
    cv_journal_wait(remote->task->tree->journal, &remote->committed);
}

static void on_taken(const char *attempt_id, const char *worker, void *user)
{
    RemoteRunner *remote = user;
    CvSessionAttempt terms = {.context = remote->context,
                              .task = remote->task,
                              .wake = &remote->step,
                              .reservation = &remote->reservation,
                              .message = &remote->message};

    remote->offer = NULL;
    remote->attempt = cv_session_attempt_new(terms, attempt_id, worker);
    enter(remote, REMOTE_ASSIGNED);
}

/* Prefers the worker where the task last ran, which has its files and its CLI's session. For a task
 * that its parent is blocked on, those are on the parent's worker. */
static const char *choose_favourite(const RemoteRunner *remote)
{
    const CvSessionAttempt *above =
        g_hash_table_lookup(remote->context->by_task, remote->task->parent);

    if (remote->earlier.attempt_record && !remote->has_silent_worker)
        return cv_attempt_mailbox(remote->earlier.attempt_record);
    return above && !remote->task->is_background ? cv_peer_channel_peer(above->channel) : NULL;
}

static void offer(RemoteRunner *remote)
{
    CvTask *task = remote->task;
    CvOfferOptions options = {.task = task,
                              .is_urgent =
                                  remote->earlier.attempt_record || task->parent->is_remote,
                              .favourite = choose_favourite(remote),
                              .on_taken = on_taken,
                              .user = remote};

    remote->state = REMOTE_OFFERED;
    remote->offer = cv_offers_add(remote->context->offers, &options);
}

static int64_t guess_first_prompt(const RemoteRunner *remote)
{
    const CvAgent *agent = remote->task->agent;
    g_autoptr(GPtrArray) no_history = cv_history_new();
    CvPrompt prompt = {.system = agent->system_prompt,
                       .tools = cv_toolbox_specs(agent->toolbox),
                       .history = no_history};
    size_t bytes = cv_prompt_bytes(&prompt) + (remote->message ? strlen(remote->message) : 0);

    return (int64_t)bytes / CV_GUESSED_BYTES_PER_TOKEN;
}

/* A new task waits for its budget here, or all waiting tasks would pile up on the first worker. */
static void reserve_or_offer(RemoteRunner *remote)
{
    CvTask *task = remote->task;

    if (!task->account.budgets || task->account.has_begun || task->agent->kind != CV_AGENT_MODEL) {
        offer(remote);
        return;
    }
    remote->state = REMOTE_RESERVING;
    remote->reservation.wake = &remote->step;
    cv_reservation_make(&remote->reservation, cv_fallback_chain_usual(task->agent->fallback_chain),
                        guess_first_prompt(remote));
}

static void send_job(RemoteRunner *remote)
{
    CvSessionAttempt *attempt = remote->attempt;
    bool is_resuming = remote->kind == CV_TURN_RESUMED || remote->losses > 0;

    remote->beginning = cv_attempt_begin(attempt, &remote->earlier);
    cv_session_attempt_send_job(attempt, cv_job_make(attempt, &remote->earlier, is_resuming));
    cv_attempt_history_clear(&remote->earlier);
}

static void close_attempt(RemoteRunner *remote)
{
    cv_session_attempt_close(remote->attempt);
    remote->closed = g_slist_prepend(remote->closed, g_steal_pointer(&remote->attempt));
    g_clear_pointer(&remote->beginning, cv_event_unref);
}

static void fail_for_losses(const RemoteRunner *remote)
{
    g_autoptr(GError) error = g_error_new(
        CV_ERROR, CV_ERROR_MODEL, "it lost its worker %d times in a row; the last was %s (%s)",
        remote->losses, remote->task->worker, remote->loss);

    cv_task_fail(remote->task, error);
}

static void note_loss(RemoteRunner *remote)
{
    CvTask *task = remote->task;

    remote->loss = g_strdup(remote->attempt->loss);
    remote->has_silent_worker = cv_peer_channel_has_lapsed(remote->attempt->channel);
    cv_task_record(task, cv_task_new_record(task, CV_EVENT_INTERRUPTED));
    cv_open_request_write_off(&remote->attempt->request, task, "with its worker");
    if (++remote->losses >= MAX_LOSSES_IN_A_TURN)
        fail_for_losses(remote);
}

static void follow_attempt(RemoteRunner *remote)
{
    CvSessionAttempt *attempt = remote->attempt;

    if (attempt->is_done) {
        set_error(remote, g_steal_pointer(&attempt->error));
        /* Record the failure first, or a crash could leave an answer whose work never arrived. */
        if (remote->error)
            cv_task_fail(remote->task, remote->error);
        cv_attempt_end(remote->task, remote->beginning, "ended");
        close_attempt(remote);
        enter(remote, REMOTE_WINDING_UP);
    } else if (attempt->has_job && attempt->loss) {
        note_loss(remote);
        close_attempt(remote);
        read_history(remote);
    } else if (!attempt->has_job && (attempt->loss || remote->error)) {
        close_attempt(remote);
        enter(remote, REMOTE_READY);
    } else if (!attempt->has_job && attempt->worker) {
        send_job(remote);
    }
}

static void free_idle_attempts(RemoteRunner *remote)
{
    for (GSList *link = remote->closed, *next = NULL; link; link = next) {
        CvSessionAttempt *attempt = link->data;

        next = link->next;
        if (attempt->rpcs.length > 0)
            continue;
        remote->closed = g_slist_delete_link(remote->closed, link);
        cv_session_attempt_free(attempt);
    }
}

/* A message that no worker has read still belongs to the conversation, should the task go on. The
 * task keeps its first one itself. */
static void keep_message(RemoteRunner *remote)
{
    g_autofree char *text = g_steal_pointer(&remote->message);

    if (!remote->task->replay.unread_text)
        cv_task_note_user_message(remote->task, text);
}

static void end_turn(RemoteRunner *remote)
{
    g_autoptr(GError) error = g_steal_pointer(&remote->error);

    if (remote->message)
        keep_message(remote);
    remote->state = REMOTE_IDLE;
    remote->task->replay.needs_history_load = true;
    cv_reservation_release(&remote->reservation);
    cv_attempt_history_clear(&remote->earlier);
    cv_soon_cancel(&remote->step);
    remote->done(error, remote->user);
}

static void advance(void *user)
{
    RemoteRunner *remote = user;

    free_idle_attempts(remote);
    if (remote->state == REMOTE_RESERVING)
        set_error(remote, g_steal_pointer(&remote->reservation.refusal));
    switch (remote->state) {
    case REMOTE_IDLE:
    case REMOTE_READING_HISTORY:
        break;
    case REMOTE_READY:
        if (remote->error)
            enter(remote, REMOTE_WINDING_UP);
        else
            reserve_or_offer(remote);
        break;
    case REMOTE_RESERVING:
        if (remote->error)
            enter(remote, REMOTE_WINDING_UP);
        else if (remote->reservation.is_granted)
            offer(remote);
        break;
    case REMOTE_OFFERED:
        if (!remote->error)
            break;
        cv_offers_withdraw(remote->context->offers, g_steal_pointer(&remote->offer));
        enter(remote, REMOTE_WINDING_UP);
        break;
    case REMOTE_ASSIGNED:
        follow_attempt(remote);
        break;
    case REMOTE_WINDING_UP:
        if (!remote->closed)
            end_turn(remote);
        break;
    }
}

static void start_turn(CvRunner *runner, CvTurn turn, CvDoneFn done, void *user)
{
    RemoteRunner *remote = (RemoteRunner *)runner;

    remote->kind = turn.kind;
    remote->message = g_strdup(turn.message);
    remote->losses = 0;
    remote->has_silent_worker = false;
    remote->done = done;
    remote->user = user;
    if (remote->task->replay.needs_history_load)
        read_history(remote);
    else
        enter(remote, REMOTE_READY);
}

static void steer(CvRunner *runner)
{
    const RemoteRunner *remote = (RemoteRunner *)runner;

    if (remote->attempt)
        cv_session_attempt_send_inbox(remote->attempt);
}

static void cancel(CvRunner *runner)
{
    RemoteRunner *remote = (RemoteRunner *)runner;

    set_error(remote, cv_error_new_cancelled());
    if (remote->attempt)
        cv_session_attempt_cancel(remote->attempt);
    cv_soon_schedule(&remote->step);
}

static void free_runner(CvRunner *runner)
{
    cv_soon_cancel(&((RemoteRunner *)runner)->step);
    g_free(runner);
}

CvRunner *cv_remote_runner_new(CvDispatchContext *context, CvTask *task)
{
    RemoteRunner *remote = g_new(RemoteRunner, 1);

    *remote = (RemoteRunner){
        .runner = {.start_turn = start_turn, .steer = steer, .cancel = cancel, .free = free_runner},
        .context = context,
        .task = task,
        .reservation.task = task};
    cv_soon_init(&remote->step, task->loop, advance, remote);
    cv_soon_init(&remote->committed, task->loop, read_records, remote);
    return &remote->runner;
}
