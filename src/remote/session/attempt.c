#include "remote/session/attempt.h"

#include <string.h>

#include "base/text.h"
#include "core/value_codec.h"
#include "remote/rules.h"
#include "remote/session/mirror.h"
#include "remote/session/rpc.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"

enum {
    ACTIVITY_CHARACTERS = 200
};

/* Takes `message`. */
static void tell(const CvAssignment *assignment, json_t *message)
{
    if (assignment->tether && assignment->has_job)
        cv_tether_send(assignment->tether, message);
    else
        json_decref(message);
}

static void take_hello(CvAssignment *assignment, json_t *message)
{
    if (!assignment->worker)
        assignment->worker =
            cv_text_one_line(cv_member_text(message, "name"), CV_WORKER_NAME_CHARACTERS);
    cv_soon_schedule(assignment->wake);
}

static void take_activity(CvAssignment *assignment, json_t *message)
{
    g_autofree char *text = cv_text_one_line(cv_member_text(message, "text"), ACTIVITY_CHARACTERS);

    cv_task_note_activity(assignment->task, "%s", text);
}

static void take_release(CvAssignment *assignment, json_t *message G_GNUC_UNUSED)
{
    cv_errands_release_claim(assignment);
}

static void take_done(CvAssignment *assignment, json_t *message)
{
    assignment->is_done = true;
    assignment->error = cv_error_decode(json_object_get(message, "error"));
    cv_soon_schedule(assignment->wake);
}

/* What a worker may send between its job and its end. */
static const struct {
    const char *type;
    void (*take)(CvAssignment *assignment, json_t *message);
} takers[] = {
    {"event", cv_mirror_event},
    {"activity", take_activity},
    {"sync", cv_errand_start_sync},
    {"claim", cv_errand_start_claim},
    {"release", take_release},
    {"call", cv_errand_start_call},
    {"question", cv_errand_start_question},
    {"pull", cv_errand_start_git},
    {"push", cv_errand_start_git},
    {"abandon", cv_errands_abandon_call},
    {"done", take_done},
};

static void on_message(json_t *message, void *user)
{
    CvAssignment *assignment = user;
    bool is_at_work = assignment->has_job && !assignment->is_done;

    if (cv_json_text_is(message, "type", "hello")) {
        take_hello(assignment, message);
        return;
    }
    for (size_t i = 0; is_at_work && i < G_N_ELEMENTS(takers); i++) {
        if (cv_json_text_is(message, "type", takers[i].type)) {
            takers[i].take(assignment, message);
            return;
        }
    }
    cv_tether_cut(assignment->tether, CV_TETHER_MALFORMED);
}

static void on_cut(const char *reason, void *user)
{
    CvAssignment *assignment = user;

    assignment->loss = g_strdup(reason);
    cv_soon_schedule(assignment->wake);
}

CvAssignment *cv_assignment_new(CvAssignment terms, const char *attempt, const char *peer)
{
    static const CvTetherHandler handler = {.on_message = on_message, .on_cut = on_cut};
    CvAssignment *assignment = g_memdup2(&terms, sizeof terms);
    CvDesk *desk = terms.desk;

    assignment->attempt = g_strdup(attempt);
    assignment->reports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                (GDestroyNotify)cv_task_withdraw_reports);
    assignment->tether = cv_tether_new(&(CvTetherOptions){.bus = desk->bus,
                                                          .loop = terms.wake->loop,
                                                          .attempt = attempt,
                                                          .peer = peer,
                                                          .lease_ms = desk->lease_ms,
                                                          .handler = &handler,
                                                          .user = assignment});
    g_hash_table_insert(desk->by_attempt, assignment->attempt, assignment);
    g_hash_table_insert(desk->by_task, terms.task, assignment);
    return assignment;
}

/* Adds what a worker cannot see of the task's place in the tree, and returns `message`. */
static json_t *add_standing(const CvAssignment *assignment, json_t *message)
{
    const CvTask *task = assignment->task;

    json_object_update_new(
        message, json_pack("{sb sb}", "may_ask", cv_task_may_ask(task), "has_open_children",
                           task->live_children > 0 || task->unreported.length > 0));
    return message;
}

static json_t *pack_rules(const CvTask *task)
{
    return cv_rules_pack(task->tree->policy, task->tree->tools.directory);
}

/* Returns what the worker has not had of the inbox, or JSON null. */
static json_t *take_unposted(CvAssignment *assignment)
{
    const GString *inbox = assignment->task->inbox;

    if (!inbox || inbox->len <= assignment->posted_length)
        return json_null();

    const char *text = inbox->str + assignment->posted_length;

    assignment->posted_length = inbox->len;
    return cv_json_text(text + strspn(text, "\n"));
}

void cv_assignment_send_job(CvAssignment *assignment, json_t *job)
{
    assignment->has_job = true;
    json_object_set_new(job, "rules", pack_rules(assignment->task));
    json_object_set_new(job, "inbox", take_unposted(assignment));
    tell(assignment, add_standing(assignment, job));
}

void cv_assignment_send_inbox(CvAssignment *assignment)
{
    if (assignment->has_job)
        tell(assignment, json_pack("{ss so}", "type", "post", "inbox", take_unposted(assignment)));
}

void cv_assignment_send_rules(CvAssignment *assignment)
{
    tell(assignment, json_pack("{ss so}", "type", "rules", "rules", pack_rules(assignment->task)));
}

static void cancel_errands(const CvAssignment *assignment)
{
    for (const GList *link = assignment->errands.head; link; link = link->next) {
        CvErrand *errand = link->data;

        if (errand->cancel)
            errand->cancel(errand);
    }
}

void cv_assignment_cancel(CvAssignment *assignment)
{
    tell(assignment, json_pack("{ss so*}", "type", "cancel", "error",
                               cv_error_encode(assignment->task->result->error)));
    cancel_errands(assignment);
}

void cv_assignment_close(CvAssignment *assignment)
{
    g_hash_table_remove(assignment->desk->by_attempt, assignment->attempt);
    g_hash_table_remove(assignment->desk->by_task, assignment->task);
    g_clear_pointer(&assignment->tether, cv_tether_free);
    g_hash_table_remove_all(assignment->reports);
    cancel_errands(assignment);
    cv_errands_release_claim(assignment);
}

void cv_assignment_free(CvAssignment *assignment)
{
    g_hash_table_unref(assignment->reports);
    g_clear_error(&assignment->error);
    g_free(assignment->worker);
    g_free(assignment->loss);
    g_free(assignment->attempt);
    g_free(assignment);
}

void cv_errand_begin(CvErrand *errand, CvAssignment *assignment, const json_t *request)
{
    errand->assignment = assignment;
    errand->id = cv_json_get_integer(request, "id", 0);
    g_queue_push_tail(&assignment->errands, errand);
}

void cv_errand_hold(const CvErrand *errand)
{
    tell(errand->assignment, json_pack("{ss sI}", "type", "held", "id", errand->id));
}

void cv_errand_end(CvErrand *errand, json_t *reply)
{
    CvAssignment *assignment = errand->assignment;

    json_object_update_new(reply, json_pack("{ss sI}", "type", "reply", "id", errand->id));
    tell(assignment, add_standing(assignment, reply));
    g_queue_remove(&assignment->errands, errand);
    cv_soon_schedule(assignment->wake);
}
