#include "remote/worker/attempt.h"

#include "core/value_codec.h"
#include "git/folder.h"
#include "remote/queue.h"
#include "remote/worker/task_replica.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/worktree.h"

/* Each state but the last names what the attempt waits for. */
typedef enum {
    ATTEMPT_AWAITING_JOB,
    ATTEMPT_AWAITING_PREDECESSOR,
    ATTEMPT_AWAITING_FETCH,
    ATTEMPT_AWAITING_TURN,
    ATTEMPT_AWAITING_PUSH,
    ATTEMPT_AWAITING_REMOVAL,
    ATTEMPT_AWAITING_DISMISSAL,
    ATTEMPT_OVER,
} AttemptState;

struct CvWorkerAttempt {
    CvWorkerContext *context;
    char *attempt_id;
    char *handle; /* until its ticket is off the queue */
    const CvAgent *agent;
    CvWorkerAttemptFn on_change;
    void *user;

    AttemptState state;
    CvSoon step;
    CvPeerChannel *channel;
    CvRpcClient rpc_client;
    CvGitSync *git_sync;
    GError *sync_error;
    json_t *job;
    json_t *early; /* the messages that came before there was a replica */
    CvReplica *replica;
    char *label;    /* for the log */
    char *activity; /* as it was last sent */
    CvWorkerAttempt
        *successor; /* a later attempt at the same task that waits for this one, or NULL */
    bool has_predecessor;
    bool is_answered; /* its session has replied, or is known to be absent */
    bool is_cut;
};

static CvTask *task_of(const CvWorkerAttempt *attempt)
{
    return attempt->replica ? cv_replica_task(attempt->replica) : NULL;
}

static void on_message(json_t *message, void *user)
{
    CvWorkerAttempt *attempt = user;

    if (attempt->replica)
        cv_replica_receive(attempt->replica, message);
    else if (attempt->job)
        json_array_append(attempt->early, message);
    else if (cv_json_text_is(message, "type", "job"))
        attempt->job = json_incref(message);
    cv_rpc_client_receive(&attempt->rpc_client, message);
    if (attempt->state == ATTEMPT_AWAITING_JOB)
        cv_soon_schedule(&attempt->step);
}

/* The task is stopped before any of its requests goes unanswered. */
static void cut(CvWorkerAttempt *attempt, const char *why)
{
    if (attempt->label && attempt->state < ATTEMPT_AWAITING_DISMISSAL)
        cv_worker_context_log(attempt->context, "%s is given up: %s", attempt->label, why);
    attempt->is_cut = true;
    cv_rpc_client_close(&attempt->rpc_client);
    if (attempt->replica)
        cv_task_stop(task_of(attempt));
    cv_soon_schedule(&attempt->step);
}

static void on_cut(const char *reason, void *user)
{
    CvWorkerAttempt *attempt = user;
    g_autofree char *why = g_strdup_printf("its session is lost (%s)", reason);

    if (!attempt->is_cut)
        cut(attempt, why);
}

static void send_activity(void *user)
{
    CvWorkerAttempt *attempt = user;
    const char *activity = attempt->replica ? task_of(attempt)->activity : NULL;

    if (!activity || g_strcmp0(activity, attempt->activity) == 0)
        return;
    g_free(attempt->activity);
    attempt->activity = g_strdup(activity);
    cv_rpc_client_tell(&attempt->rpc_client,
                       json_pack("{ss so}", "type", "activity", "text", cv_json_text(activity)));
}

static void on_sync_done(const GError *error, void *user)
{
    CvWorkerAttempt *attempt = user;

    attempt->sync_error = error ? g_error_copy(error) : NULL;
    cv_soon_schedule(&attempt->step);
}

static void send_git_sync(CvWorkerAttempt *attempt, CvGitSyncKind kind, AttemptState state)
{
    attempt->state = state;
    cv_git_sync_send(attempt->git_sync, kind,
                     attempt->replica ? cv_task_worktree(task_of(attempt)) : NULL, on_sync_done,
                     attempt);
}

/* `error` is this worker's own. The task's error has gone to the session as an event. */
static void report(CvWorkerAttempt *attempt, const GError *error)
{
    if (!attempt->is_cut)
        cv_worker_context_log(attempt->context, "%s %s%s", attempt->label,
                              error ? "failed: " : "ended its turn", error ? error->message : "");
    cv_rpc_client_tell(&attempt->rpc_client,
                       json_pack("{ss so*}", "type", "done", "error", cv_error_encode(error)));
    attempt->state = ATTEMPT_AWAITING_DISMISSAL;
    cv_soon_schedule(&attempt->step);
}

static void begin_turn(CvWorkerAttempt *attempt)
{
    CvReplicaOptions options = {.context = attempt->context,
                                .agent = attempt->agent,
                                .rpc_client = &attempt->rpc_client,
                                .git_sync = attempt->git_sync,
                                .wake = &attempt->step};
    g_autoptr(GError) error = g_steal_pointer(&attempt->sync_error);

    g_prefix_error(&error,
                   "its worktree could not be made on the worker %s: ", attempt->context->name);
    if (error && cv_error_code_of(error) != CV_ERROR_CANCELLED)
        *error = (GError){CV_ERROR, CV_ERROR_WORKTREE, error->message};
    if (!error && !attempt->is_cut)
        attempt->replica = cv_replica_start(&options, attempt->job, &error);
    if (!attempt->replica) {
        report(attempt, error);
        return;
    }
    attempt->state = ATTEMPT_AWAITING_TURN;
    /* The job holds the whole conversation, and the replica now has its own copy of that. */
    json_object_clear(attempt->job);
    for (size_t i = 0; i < json_array_size(attempt->early); i++)
        cv_replica_receive(attempt->replica, json_array_get(attempt->early, i));
}

/* Two attempts at one task never run at the same time. */
static void await_predecessor(CvWorkerAttempt *attempt)
{
    CvWorkerAttempt *earlier =
        g_hash_table_lookup(attempt->context->attempts, cv_member_text(attempt->job, "follows"));
    bool is_at_work = earlier && earlier->replica && !earlier->successor;

    attempt->has_predecessor = is_at_work;
    attempt->state = ATTEMPT_AWAITING_PREDECESSOR;
    cv_soon_schedule(&attempt->step);
    if (!is_at_work)
        return;
    earlier->successor = attempt;
    cv_peer_channel_cut(earlier->channel, "it has begun another attempt");
}

static void take_job(CvWorkerAttempt *attempt)
{
    attempt->label = g_strdup_printf("%s %s", attempt->agent->config->name,
                                     cv_member_text(attempt->job, "task"));
    cv_worker_context_log(attempt->context, "%s begins: %s", attempt->label,
                          cv_member_text(attempt->job, "title"));
    if (attempt->git_sync)
        send_git_sync(attempt, CV_GIT_SYNC_FETCH, ATTEMPT_AWAITING_FETCH);
    else
        begin_turn(attempt);
}

static void after_turn(CvWorkerAttempt *attempt)
{
    if (attempt->git_sync && cv_worktree_exists(cv_task_worktree(task_of(attempt))))
        send_git_sync(attempt, CV_GIT_SYNC_PUSH, ATTEMPT_AWAITING_PUSH);
    else
        report(attempt, NULL);
}

/* Work that has not reached the session is never removed. */
static void after_push(CvWorkerAttempt *attempt)
{
    g_autoptr(GError) error = g_steal_pointer(&attempt->sync_error);
    const char *path = cv_task_worktree(task_of(attempt))->path;

    if (!error && cv_worktree_has_leftovers(cv_task_worktree(task_of(attempt)))) {
        report(attempt, NULL);
        return;
    }
    if (!error) {
        send_git_sync(attempt, CV_GIT_SYNC_REMOVE, ATTEMPT_AWAITING_REMOVAL);
        return;
    }
    if (attempt->is_cut) {
        cv_worker_context_log(attempt->context, "%s leaves its work in %s", attempt->label, path);
        g_hash_table_insert(attempt->context->leftovers, g_strdup(attempt->attempt_id),
                            cv_worktree_copy(cv_task_worktree(task_of(attempt))));
    }
    g_prefix_error(&error,
                   "its work did not join its worktree, and stays in %s on the worker %s: ", path,
                   attempt->context->name);
    report(attempt, error);
}

static void after_removal(CvWorkerAttempt *attempt)
{
    g_autoptr(GError) error = g_steal_pointer(&attempt->sync_error);

    if (error) {
        g_autoptr(CvEvent) remark = cv_event_new(CV_EVENT_NOTE);

        remark->note =
            g_strdup_printf("on the worker %s, %s", attempt->context->name, error->message);
        remark->resume_data.is_on_receipt = true;
        cv_rpc_client_tell(&attempt->rpc_client, cv_event_pack(remark));
    }
    report(attempt, NULL);
}

static void move_on(CvWorkerAttempt *attempt)
{
    switch (attempt->state) {
    case ATTEMPT_AWAITING_JOB:
        if (attempt->is_cut)
            report(attempt, NULL);
        else if (attempt->job)
            await_predecessor(attempt);
        break;
    case ATTEMPT_AWAITING_PREDECESSOR:
        if (!attempt->has_predecessor)
            take_job(attempt);
        break;
    case ATTEMPT_AWAITING_FETCH:
        begin_turn(attempt);
        break;
    case ATTEMPT_AWAITING_TURN:
        if (cv_replica_has_ended(attempt->replica))
            after_turn(attempt);
        break;
    case ATTEMPT_AWAITING_PUSH:
        after_push(attempt);
        break;
    case ATTEMPT_AWAITING_REMOVAL:
        after_removal(attempt);
        break;
    case ATTEMPT_AWAITING_DISMISSAL:
        if (attempt->is_cut && cv_rpc_client_is_idle(&attempt->rpc_client))
            attempt->state = ATTEMPT_OVER;
        break;
    case ATTEMPT_OVER:
        break;
    }
}

static void advance(void *user)
{
    CvWorkerAttempt *attempt = user;

    if (!attempt->git_sync || cv_git_sync_is_idle(attempt->git_sync))
        move_on(attempt);
    attempt->on_change(attempt, attempt->user);
}

CvWorkerAttempt *cv_worker_attempt_new(CvWorkerContext *context,
                                       const CvWorkerAttemptTicket *ticket,
                                       CvWorkerAttemptFn on_change, void *user)
{
    static const CvPeerChannelHandler handler = {on_message, on_cut, send_activity};
    CvWorkerAttempt *attempt = g_new(CvWorkerAttempt, 1);

    *attempt = (CvWorkerAttempt){.context = context,
                                 .attempt_id = g_strdup(ticket->attempt_id),
                                 .handle = g_strdup(ticket->handle),
                                 .agent = ticket->agent,
                                 .on_change = on_change,
                                 .user = user,
                                 .early = json_array()};
    attempt->channel =
        cv_peer_channel_new(&(CvPeerChannelOptions){.bus = context->bus,
                                                    .loop = context->services.tools.loop,
                                                    .attempt_id = ticket->attempt_id,
                                                    .peer = ticket->session,
                                                    .lease_ms = ticket->lease_ms,
                                                    .is_of_worker = true,
                                                    .handler = &handler,
                                                    .user = attempt});
    cv_soon_init(&attempt->step, context->services.tools.loop, advance, attempt);
    cv_rpc_client_init(&attempt->rpc_client, attempt->channel, &attempt->step);
    if (ticket->needs_repository)
        attempt->git_sync = cv_git_sync_new(&attempt->rpc_client, context->site.repository);
    cv_rpc_client_tell(&attempt->rpc_client,
                       json_pack("{ss so}", "type", "hello", "name", cv_json_text(context->name)));
    return attempt;
}

const char *cv_worker_attempt_id(const CvWorkerAttempt *attempt)
{
    return attempt->attempt_id;
}

const CvAgent *cv_worker_attempt_agent(const CvWorkerAttempt *attempt)
{
    return attempt->agent;
}

bool cv_worker_attempt_is_busy(const CvWorkerAttempt *attempt)
{
    return attempt->state < ATTEMPT_AWAITING_DISMISSAL && attempt->rpc_client.held == 0;
}

bool cv_worker_attempt_is_over(const CvWorkerAttempt *attempt)
{
    return attempt->state == ATTEMPT_OVER;
}

/* From here on the session is responsible for the turn, and offers it again if necessary. */
static void remove_ticket(CvWorkerAttempt *attempt)
{
    g_autofree char *handle = g_steal_pointer(&attempt->handle);

    attempt->is_answered = true;
    cv_queue_remove(attempt->context->bus, handle);
}

void cv_worker_attempt_receive(CvWorkerAttempt *attempt, const CvPacket *packet,
                               const json_t *header)
{
    if (cv_json_text_is(header, "from", cv_peer_channel_peer(attempt->channel)))
        remove_ticket(attempt);
    cv_peer_channel_receive(attempt->channel, packet, header);
}

void cv_worker_attempt_note_ticket(CvWorkerAttempt *attempt, const char *handle)
{
    if (attempt->is_answered) {
        cv_queue_remove(attempt->context->bus, handle);
    } else if (handle) {
        g_free(attempt->handle);
        attempt->handle = g_strdup(handle);
    }
}

void cv_worker_attempt_note_absence(CvWorkerAttempt *attempt)
{
    if (attempt->is_answered)
        return;
    remove_ticket(attempt);
    cv_peer_channel_cut(attempt->channel, "it is not there");
}

void cv_worker_attempt_abandon(CvWorkerAttempt *attempt)
{
    if (!attempt->is_cut && attempt->state < ATTEMPT_AWAITING_DISMISSAL)
        cut(attempt, "the worker is leaving");
}

void cv_worker_attempt_free(CvWorkerAttempt *attempt)
{
    if (attempt->successor) {
        attempt->successor->has_predecessor = false;
        cv_soon_schedule(&attempt->successor->step);
    }
    cv_soon_cancel(&attempt->step);
    cv_replica_free(attempt->replica);
    cv_git_sync_free(attempt->git_sync);
    cv_peer_channel_free(attempt->channel);
    json_decref(attempt->job);
    json_decref(attempt->early);
    g_free(attempt->attempt_id);
    g_free(attempt->handle);
    g_free(attempt->label);
    g_free(attempt->activity);
    g_free(attempt);
}
