#include "remote/session/connection.h"

#include "base/text.h"
#include "core/value_codec.h"
#include "remote/session/mirror.h"
#include "remote/session/rpc.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"

enum {
    ACTIVITY_CHARACTERS = 200
};

static void take_hello(CvSessionAttempt *attempt, json_t *message)
{
    if (!attempt->worker)
        attempt->worker =
            cv_text_one_line(cv_member_text(message, "name"), CV_WORKER_NAME_CHARACTERS);
    cv_soon_schedule(attempt->wake);
}

static void take_activity(CvSessionAttempt *attempt, json_t *message)
{
    g_autofree char *text = cv_text_one_line(cv_member_text(message, "text"), ACTIVITY_CHARACTERS);

    cv_task_note_activity(attempt->task, "%s", text);
}

static void take_release(CvSessionAttempt *attempt, json_t *message G_GNUC_UNUSED)
{
    cv_rpcs_release_reservation(attempt);
}

static void take_done(CvSessionAttempt *attempt, json_t *message)
{
    attempt->is_done = true;
    attempt->error = cv_error_decode(json_object_get(message, "error"));
    cv_soon_schedule(attempt->wake);
}

/* These are the messages that a worker may send between its job and its end. */
static const struct {
    const char *type;
    void (*take)(CvSessionAttempt *attempt, json_t *message);
} takers[] = {
    {"event", cv_mirror_event},          {"activity", take_activity}, {"sync", cv_rpc_start_sync},
    {"claim", cv_rpc_start_reservation}, {"release", take_release},   {"call", cv_rpc_start_call},
    {"question", cv_rpc_start_question}, {"pull", cv_rpc_start_git},  {"push", cv_rpc_start_git},
    {"abandon", cv_rpcs_abandon_call},   {"done", take_done},
};

static void on_message(json_t *message, void *user)
{
    CvSessionAttempt *attempt = user;
    bool is_at_work = attempt->has_job && !attempt->is_done;

    if (cv_json_text_is(message, "type", "hello")) {
        take_hello(attempt, message);
        return;
    }
    for (size_t i = 0; is_at_work && i < G_N_ELEMENTS(takers); i++) {
        if (cv_json_text_is(message, "type", takers[i].type)) {
            takers[i].take(attempt, message);
            return;
        }
    }
    cv_peer_channel_cut(attempt->channel, CV_PEER_CHANNEL_MALFORMED);
}

static void on_cut(const char *reason, void *user)
{
    CvSessionAttempt *attempt = user;

    attempt->loss = g_strdup(reason);
    cv_soon_schedule(attempt->wake);
}

CvSessionAttempt *cv_session_attempt_new(CvSessionAttempt terms, const char *attempt_id,
                                         const char *peer)
{
    static const CvPeerChannelHandler handler = {.on_message = on_message, .on_cut = on_cut};
    CvSessionAttempt *attempt = g_memdup2(&terms, sizeof terms);
    CvDispatchContext *context = terms.context;

    attempt->attempt_id = g_strdup(attempt_id);
    attempt->reports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                             (GDestroyNotify)cv_task_withdraw_reports);
    attempt->channel = cv_peer_channel_new(&(CvPeerChannelOptions){.bus = context->bus,
                                                                   .loop = terms.wake->loop,
                                                                   .attempt_id = attempt_id,
                                                                   .peer = peer,
                                                                   .lease_ms = context->lease_ms,
                                                                   .handler = &handler,
                                                                   .user = attempt});
    g_hash_table_insert(context->by_attempt, attempt->attempt_id, attempt);
    g_hash_table_insert(context->by_task, terms.task, attempt);
    return attempt;
}

void cv_session_attempt_close(CvSessionAttempt *attempt)
{
    g_hash_table_remove(attempt->context->by_attempt, attempt->attempt_id);
    g_hash_table_remove(attempt->context->by_task, attempt->task);
    g_clear_pointer(&attempt->channel, cv_peer_channel_free);
    g_hash_table_remove_all(attempt->reports);
    cv_session_attempt_cancel_rpcs(attempt);
    cv_rpcs_release_reservation(attempt);
}

void cv_session_attempt_free(CvSessionAttempt *attempt)
{
    g_hash_table_unref(attempt->reports);
    g_clear_error(&attempt->error);
    g_free(attempt->worker);
    g_free(attempt->loss);
    g_free(attempt->attempt_id);
    g_free(attempt);
}
