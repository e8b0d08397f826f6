/* The errands that come before a model request: its records, its budget and its notice. */
#include "core/value_codec.h"
#include "remote/session/rpc.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"
#include "runtime/tools/report_json.h"

typedef struct {
    CvErrand errand; /* first, so the handle converts back */
    CvSoon step;
    bool hears_news;
    bool is_cancelled;
} Errand;

static Errand *new_errand(CvAssignment *assignment, const json_t *request, CvCallback finish)
{
    Errand *errand = g_new0(Errand, 1);

    cv_errand_begin(&errand->errand, assignment, request);
    cv_soon_init(&errand->step, assignment->wake->loop, finish, errand);
    return errand;
}

static void finish_sync(void *user)
{
    g_autofree Errand *sync = user;

    cv_errand_end(&sync->errand, json_object());
}

void cv_errand_start_sync(CvAssignment *assignment, json_t *request)
{
    cv_journal_wait(assignment->task->tree->journal,
                    &new_errand(assignment, request, finish_sync)->step);
}

/* The calls of one reply all come with the same figure, and each must leave less for the next.
 * Those of a CLI have one each. */
void cv_errands_note_allowance(CvAssignment *assignment, const json_t *request)
{
    CvTask *task = assignment->task;
    size_t given = (size_t)MAX(cv_json_get_integer(request, "allowance", 0), 0);

    task->allowance =
        assignment->knows_allowance && !task->agent->driver ? MIN(task->allowance, given) : given;
    assignment->knows_allowance = true;
}

/* It is recorded here, with the reports that it settles, and not when the worker adds it. */
static json_t *give_notice(CvTask *task)
{
    g_autofree char *notice = cv_report_notice(task);

    if (!notice)
        return json_object();

    g_autoptr(CvMessage) message = cv_message_new(CV_ROLE_NOTICE, cv_task_scrub(task, notice));

    cv_task_note_message(task, message);
    cv_task_record_reports(g_steal_pointer(&task->new_reports));
    return json_pack("{so sI}", "notice", cv_json_text(message->text), "allowance",
                     (json_int_t)task->allowance);
}

static GError *find_refusal(const Errand *errand)
{
    const CvAssignment *assignment = errand->errand.assignment;

    if (errand->is_cancelled || cv_task_is_ending(assignment->task))
        return cv_error_new_cancelled();
    if (assignment->claim->refusal)
        return g_steal_pointer(&assignment->claim->refusal);
    return cv_account_check(assignment->task);
}

static void finish_claim(void *user)
{
    g_autofree Errand *errand = user;
    CvTask *task = errand->errand.assignment->task;
    g_autoptr(GError) error = find_refusal(errand);

    if (error)
        cv_errand_end(&errand->errand, json_pack("{so}", "error", cv_error_encode(error)));
    else
        cv_errand_end(&errand->errand, errand->hears_news ? give_notice(task) : json_object());
}

static void cancel_claim(CvErrand *handle)
{
    Errand *errand = (Errand *)handle;

    errand->is_cancelled = true;
    if (handle->assignment->claim->obstacle)
        cv_claim_release(handle->assignment->claim);
    cv_soon_schedule(&errand->step);
}

static void cancel_claims(const CvAssignment *assignment)
{
    for (const GList *link = assignment->errands.head; link; link = link->next) {
        if (((CvErrand *)link->data)->cancel == cancel_claim)
            cancel_claim(link->data);
    }
}

/* The task's first claim was granted before it was offered. */
void cv_errand_start_claim(CvAssignment *assignment, json_t *request)
{
    CvTask *task = assignment->task;
    CvClaim *claim = assignment->claim;

    cancel_claims(assignment);

    Errand *errand = new_errand(assignment, request, finish_claim);

    errand->errand.cancel = cancel_claim;
    errand->hears_news = json_is_true(json_object_get(request, "hears_news"));
    cv_errands_note_allowance(assignment, request);
    if (claim->is_granted && cv_account_is_spent(task))
        cv_claim_release(claim);
    claim->wake = &errand->step;
    claim->prompt_tokens = MAX(cv_json_get_integer(request, "tokens", 0), 0);
    if (claim->is_granted || !task->account.budgets || !task->agent->lineup ||
        cv_task_is_ending(task))
        cv_soon_schedule(&errand->step);
    else
        cv_claim_make(claim, cv_lineup_usual(task->agent->lineup), claim->prompt_tokens);
    if (claim->obstacle)
        cv_errand_hold(&errand->errand);
}

void cv_errands_release_claim(CvAssignment *assignment)
{
    cancel_claims(assignment);
    cv_claim_release(assignment->claim);
}
