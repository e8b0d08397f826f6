/* The RPCs that come before a model request: its records, its budget and its notice. */
#include "core/value_codec.h"
#include "remote/session/rpc.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"
#include "runtime/task/spending.h"
#include "runtime/tools/report_json.h"

typedef struct {
    CvRpc rpc; /* first, so the handle converts back */
    CvSoon step;
    bool takes_notice;
    bool is_cancelled;
} Rpc;

static Rpc *new_rpc(CvSessionAttempt *attempt, const json_t *request, CvCallback finish)
{
    Rpc *rpc = g_new0(Rpc, 1);

    cv_rpc_begin(&rpc->rpc, attempt, request);
    cv_soon_init(&rpc->step, attempt->wake->loop, finish, rpc);
    return rpc;
}

static void finish_sync(void *user)
{
    g_autofree Rpc *sync = user;

    cv_rpc_end(&sync->rpc, json_object());
}

void cv_rpc_start_sync(CvSessionAttempt *attempt, json_t *request)
{
    cv_journal_wait(attempt->task->tree->journal, &new_rpc(attempt, request, finish_sync)->step);
}

/* All calls of one reply report the same room for results, and each must leave less for the next. A
 * CLI's calls each report their own. */
void cv_rpcs_note_bytes_left(CvSessionAttempt *attempt, const json_t *request)
{
    CvTask *task = attempt->task;
    size_t given = (size_t)MAX(cv_json_get_integer(request, "allowance", 0), 0);

    task->result_bytes_left = attempt->knows_bytes_left && task->agent->kind != CV_AGENT_HARNESS
                                  ? MIN(task->result_bytes_left, given)
                                  : given;
    attempt->knows_bytes_left = true;
}

/* The notice is recorded here, with the reports that it settles, not when the worker adds it. */
static json_t *give_notice(CvTask *task)
{
    g_autofree char *notice = cv_report_notice(task);

    if (!notice)
        return json_object();

    g_autoptr(CvMessage) message = cv_message_new(CV_ROLE_NOTICE, cv_task_scrub(task, notice));

    cv_task_note_message(task, message);
    cv_task_record_new_reports(task);
    return json_pack("{so sI}", "notice", cv_json_text(message->text), "allowance",
                     (json_int_t)task->result_bytes_left);
}

static GError *find_refusal(const Rpc *rpc)
{
    const CvSessionAttempt *attempt = rpc->rpc.attempt;

    if (rpc->is_cancelled || cv_task_is_ending(attempt->task))
        return cv_error_new_cancelled();
    if (attempt->reservation->refusal)
        return g_steal_pointer(&attempt->reservation->refusal);
    return cv_account_check(attempt->task);
}

static void finish_reservation(void *user)
{
    g_autofree Rpc *rpc = user;
    CvTask *task = rpc->rpc.attempt->task;
    g_autoptr(GError) error = find_refusal(rpc);

    if (error)
        cv_rpc_end(&rpc->rpc, json_pack("{so}", "error", cv_error_encode(error)));
    else
        cv_rpc_end(&rpc->rpc, rpc->takes_notice ? give_notice(task) : json_object());
}

static void cancel_reservation(CvRpc *handle)
{
    Rpc *rpc = (Rpc *)handle;

    rpc->is_cancelled = true;
    if (handle->attempt->reservation->obstacle)
        cv_reservation_release(handle->attempt->reservation);
    cv_soon_schedule(&rpc->step);
}

static void cancel_claims(const CvSessionAttempt *attempt)
{
    for (const GList *link = attempt->rpcs.head; link; link = link->next) {
        if (((CvRpc *)link->data)->cancel == cancel_reservation)
            cancel_reservation(link->data);
    }
}

/* The task's first reservation was granted before the task was offered. */
void cv_rpc_start_reservation(CvSessionAttempt *attempt, json_t *request)
{
    CvTask *task = attempt->task;
    CvReservation *reservation = attempt->reservation;

    cancel_claims(attempt);

    Rpc *rpc = new_rpc(attempt, request, finish_reservation);

    rpc->rpc.cancel = cancel_reservation;
    rpc->takes_notice = json_is_true(json_object_get(request, "hears_news"));
    cv_rpcs_note_bytes_left(attempt, request);
    if (reservation->is_granted && cv_account_is_spent(task))
        cv_reservation_release(reservation);
    reservation->wake = &rpc->step;
    reservation->prompt_tokens = MAX(cv_json_get_integer(request, "tokens", 0), 0);
    if (reservation->is_granted || !task->account.budgets || task->agent->kind != CV_AGENT_MODEL ||
        cv_task_is_ending(task))
        cv_soon_schedule(&rpc->step);
    else
        cv_reservation_make(reservation, cv_fallback_chain_usual(task->agent->fallback_chain),
                            reservation->prompt_tokens);
    if (reservation->obstacle)
        cv_rpc_hold(&rpc->rpc);
}

void cv_rpcs_release_reservation(CvSessionAttempt *attempt)
{
    cancel_claims(attempt);
    cv_reservation_release(attempt->reservation);
}
