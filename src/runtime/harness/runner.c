#include "runtime/harness/runner.h"

#include "base/text.h"
#include "base/work.h"
#include "harness/context_files.h"
#include "harness/version.h"
#include "runtime/harness/hooks.h"
#include "runtime/harness/process.h"
#include "runtime/task/answer.h"
#include "runtime/task/inbox.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/progress.h"
#include "runtime/task/spending.h"
#include "runtime/task/worktree_view.h"

/* Each state but the first names what the runner waits for, and exactly one thing wakes it. */
typedef enum {
    HARNESS_IDLE,
    HARNESS_AWAITING_BUDGET, /* only if it is spent, since the user may raise it */
    HARNESS_AWAITING_SLOT,
    HARNESS_AWAITING_LAUNCH,
    HARNESS_AWAITING_COMMIT,
    HARNESS_AWAITING_END,
} HarnessState;

typedef struct {
    CvRunner runner; /* first, so the handle converts back */
    CvTask *task;

    HarnessState state;
    CvSoon step;
    CvReservation reservation;
    CvTicket ticket;
    char *message;
    char *session;
    char *instruction;
    CvHarnessJob job;
    char *full_instruction; /* or NULL; the job borrows it */
    CvLaunch *launch;
    CvDelegation *delegation; /* or NULL */
    CvOp *operation;
    GError *error; /* belongs to the worker thread during the launch */
    bool is_cancelled;
    CvDoneFn done;
    void *user;
} HarnessRunner;

static void clear_job(HarnessRunner *harness)
{
    g_clear_pointer(&harness->full_instruction, g_free);
    g_clear_pointer(&harness->delegation, cv_delegation_free);
    g_clear_pointer(&harness->launch, cv_launch_free);
    g_clear_pointer(&harness->message, g_free);
    g_clear_pointer(&harness->session, g_free);
    g_clear_pointer(&harness->instruction, g_free);
}

static void end_turn(HarnessRunner *harness)
{
    g_autoptr(GError) error = g_steal_pointer(&harness->error);

    if (!error && harness->is_cancelled)
        error = cv_error_new_cancelled();
    harness->state = HARNESS_IDLE;
    cv_slots_release(cv_task_harness_slots(harness->task), &harness->ticket);
    clear_job(harness);
    harness->done(error, harness->user);
}

static void prepare_in_thread(void *user)
{
    HarnessRunner *harness = user;
    const CvDriver *driver = harness->task->agent->driver;
    g_autofree char *program =
        cv_driver_find_program(driver, harness->job.directory, &harness->error);

    if (!program)
        return;
    harness->launch = cv_launch_new(program, harness->job.directory);
    if (driver->context_files && !cv_harness_job_is_unbound(&harness->job)) {
        harness->full_instruction =
            cv_context_files_read(driver->context_files, &harness->job, harness->launch);
        harness->job.instruction = harness->full_instruction;
    }
    if (!driver->prepare(&harness->job, harness->launch, &harness->error))
        g_prefix_error(&harness->error, "%s was not started: ", driver->name);
}

/* The error is ignored: preparation is cancelled only with the turn, which already knows. */
static void on_prepared(const GError *error G_GNUC_UNUSED, void *user)
{
    HarnessRunner *harness = user;

    harness->operation = NULL;
    cv_soon_schedule(&harness->step);
}

static char *make_instruction(const CvTask *task)
{
    GString *text = g_string_new(task->agent->config->instruction);

    cv_worktree_instruct(text, task);
    cv_delegation_instruct(text, task);
    cv_answer_instruct(text, task->agent->config);
    cv_text_append_paragraph(text, task->hook_context);
    return g_string_free(text, FALSE);
}

/* Includes messages that came during the wait for a slot, and those an earlier turn did not
 * save. */
static void gather_messages(HarnessRunner *harness)
{
    const CvHarnessHistory *history = &harness->task->harness_history;
    g_autofree char *late = cv_task_take_inbox(harness->task);

    cv_delegation_give_notice(harness->task);
    if (late)
        cv_task_note_user_message(harness->task, late);
    harness->message = history->unsaved ? g_strdup(history->unsaved->str) : NULL;
    harness->session = g_strdup(history->session);
}

/* Returns whether there is a turn to take. */
static bool open_turn(HarnessRunner *harness)
{
    CvTask *task = harness->task;

    harness->error = cv_account_check(task);
    if (harness->error || !cv_harness_check_hooks(task, &harness->error))
        return false;
    gather_messages(harness);
    if (harness->message && cv_delegation_is_wanted(task))
        harness->delegation = cv_delegation_new(task, &harness->error);
    return harness->message && !harness->error;
}

static void prepare(HarnessRunner *harness)
{
    const CvAgentConfig *config = harness->task->agent->config;
    const CvToolContext *context = harness->task->tools;

    if (!open_turn(harness)) {
        end_turn(harness);
        return;
    }
    harness->instruction = make_instruction(harness->task);
    cv_task_note_running(harness->task);
    cv_task_note_activity(harness->task, "starting %s", harness->task->agent->driver->name);
    harness->job =
        (CvHarnessJob){.options = config->harness,
                       .model = config->harness_model,
                       .instruction = harness->instruction,
                       .message = harness->message,
                       .session = harness->session,
                       .directory = context->directory,
                       .policy = context->policy,
                       .is_guarded = cv_harness_find_guard(harness->task) != NULL,
                       .is_readonly = config->readonly,
                       .idle_timeout_ms = harness->task->tree->services->models.idle_timeout_ms};
    if (harness->delegation)
        harness->job.task_tools = cv_delegation_command(harness->delegation);
    harness->state = HARNESS_AWAITING_LAUNCH;
    harness->operation = cv_work_start(context->loop, prepare_in_thread, on_prepared, harness);
}

static void commit(HarnessRunner *harness)
{
    for (guint i = 0; i < harness->launch->notes->len; i++)
        cv_task_note_remark(harness->task, harness->launch->notes->pdata[i]);
    harness->state = HARNESS_AWAITING_COMMIT;
    cv_journal_wait(harness->task->tree->journal, &harness->step);
}

static void on_process_done(const GError *error, void *user)
{
    HarnessRunner *harness = user;

    harness->operation = NULL;
    g_clear_pointer(&harness->delegation, cv_delegation_free);
    harness->error = error ? g_error_copy(error) : NULL;
    cv_soon_schedule(&harness->step);
}

static void launch(HarnessRunner *harness)
{
    cv_task_note_activity(harness->task, "writing");
    harness->state = HARNESS_AWAITING_END;
    harness->operation = cv_harness_process_start(harness->task, &harness->job, harness->launch,
                                                  harness->delegation, on_process_done, harness);
}

/* A reminder takes another process, in the same slot and the same conversation. */
static void remind_or_end(HarnessRunner *harness)
{
    g_autoptr(CvMessage) reminder = cv_answer_make_reminder(harness->task);

    if (!reminder) {
        end_turn(harness);
        return;
    }
    cv_task_note_message(harness->task, reminder);
    clear_job(harness);
    prepare(harness);
}

static void acquire_slot(HarnessRunner *harness)
{
    CvTask *task = harness->task;

    harness->state = HARNESS_AWAITING_SLOT;
    cv_task_note_activity(task, "waiting for a harness slot");
    cv_slots_acquire(cv_task_harness_slots(task), &harness->ticket, !task->is_background,
                     &harness->step);
}

static void advance(void *user)
{
    HarnessRunner *harness = user;

    if (harness->state == HARNESS_AWAITING_BUDGET) {
        harness->error = g_steal_pointer(&harness->reservation.refusal);
        cv_reservation_release(&harness->reservation);
    }
    if (harness->error || harness->is_cancelled) {
        end_turn(harness);
        return;
    }
    switch (harness->state) {
    case HARNESS_IDLE:
        g_assert_not_reached();
    case HARNESS_AWAITING_BUDGET:
        acquire_slot(harness);
        break;
    case HARNESS_AWAITING_SLOT:
        prepare(harness);
        break;
    case HARNESS_AWAITING_LAUNCH:
        commit(harness);
        break;
    case HARNESS_AWAITING_COMMIT:
        launch(harness);
        break;
    case HARNESS_AWAITING_END:
        remind_or_end(harness);
        break;
    }
}

static void start_turn(CvRunner *runner, CvTurn turn, CvDoneFn done, void *user)
{
    HarnessRunner *harness = (HarnessRunner *)runner;
    CvTask *task = harness->task;

    harness->is_cancelled = false;
    harness->done = done;
    harness->user = user;
    if (turn.message)
        cv_task_note_user_message(task, turn.message);
    if (!cv_account_is_spent(task)) {
        acquire_slot(harness);
        return;
    }
    harness->state = HARNESS_AWAITING_BUDGET;
    harness->reservation = (CvReservation){.task = task, .wake = &harness->step};
    cv_reservation_make(&harness->reservation, NULL, 0);
}

static void cancel(CvRunner *runner)
{
    HarnessRunner *harness = (HarnessRunner *)runner;

    harness->is_cancelled = true;
    if (harness->operation)
        harness->operation->cancel(harness->operation);
    if (harness->state == HARNESS_AWAITING_BUDGET || harness->state == HARNESS_AWAITING_SLOT)
        cv_soon_schedule(&harness->step);
}

static void free_runner(CvRunner *runner)
{
    g_free(runner);
}

CvRunner *cv_harness_runner_new(CvTask *task)
{
    HarnessRunner *harness = g_new(HarnessRunner, 1);

    *harness = (HarnessRunner){
        .runner = {.start_turn = start_turn, .cancel = cancel, .free = free_runner}, .task = task};
    cv_soon_init(&harness->step, task->tree->tools.loop, advance, harness);
    return &harness->runner;
}
