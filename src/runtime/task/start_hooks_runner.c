#include "runtime/task/start_hooks_runner.h"

#include "base/text.h"
#include "runtime/task/hooks.h"
#include "runtime/task/progress.h"

/* Each state but the last names the hooks that are awaited. */
typedef enum {
    AWAITING_SESSION_HOOKS,
    AWAITING_PROMPT_HOOKS,
    AWAITING_REQUEST_HOOKS,
    HANDED_ON,
} State;

typedef struct {
    CvRunner runner; /* first, so the handle converts back */
    CvRunner *inner;
    CvTask *task;
    char *session_context; /* NULL until the first turn has opened */

    State state;
    CvSoon step;
    CvHookOutcome outcome;
    GString *context;
    CvTurnKind kind;
    char *message;
    bool is_cancelled;
    CvDoneFn done;
    void *user;
} StartHooks;

static CvConsultation at_stage(StartHooks *start, State state, CvStage stage)
{
    start->state = state;
    return (CvConsultation){stage, NULL, &start->outcome, &start->step};
}

/* A task's first message is not a user's prompt, and its later messages are follow-ups. */
static void submit_prompt(StartHooks *start, CvStage stage_of_task)
{
    CvStage stage = start->task->parent ? stage_of_task : CV_STAGE_PROMPT;

    cv_task_consult(start->task,
                    at_stage(start, AWAITING_PROMPT_HOOKS, start->message ? stage : CV_STAGE_NEVER),
                    "{ss}", "prompt", start->message);
}

/* A harness makes its own requests, so its whole turn counts as one. */
static void submit_request(StartHooks *start)
{
    CvStage stage =
        start->task->agent->kind == CV_AGENT_HARNESS ? CV_STAGE_REQUEST : CV_STAGE_NEVER;

    cv_task_consult(start->task, at_stage(start, AWAITING_REQUEST_HOOKS, stage), "{si}",
                    "iteration", 1);
}

static void hand_on(StartHooks *start, const GError *error)
{
    g_autofree char *message = g_steal_pointer(&start->message);

    start->state = HANDED_ON;
    cv_outcome_clear(&start->outcome);
    cv_task_note_hook_context(start->task, start->context->str);
    if (error)
        start->done(error, start->user);
    else
        start->inner->start_turn(start->inner, (CvTurn){start->kind, message}, start->done,
                                 start->user);
}

static void advance(void *user)
{
    StartHooks *start = user;
    g_autoptr(GError) error =
        start->is_cancelled ? cv_error_new_cancelled() : cv_outcome_error(&start->outcome);

    if (start->outcome.context)
        cv_text_append_paragraph(start->context, start->outcome.context->str);
    if (error || start->state == AWAITING_REQUEST_HOOKS) {
        hand_on(start, error);
    } else if (start->state == AWAITING_SESSION_HOOKS) {
        start->session_context = g_strdup(start->context->str);
        submit_prompt(start,
                      start->task->replay.needs_history_load ? CV_STAGE_FOLLOW_UP : CV_STAGE_NEVER);
    } else {
        submit_request(start);
    }
}

static void start_turn(CvRunner *runner, CvTurn turn, CvDoneFn done, void *user)
{
    StartHooks *start = (StartHooks *)runner;

    if (!turn.message && start->session_context) {
        start->state = HANDED_ON;
        start->inner->start_turn(start->inner, turn, done, user);
        return;
    }
    start->kind = turn.kind;
    start->message = g_strdup(turn.message);
    start->is_cancelled = false;
    start->done = done;
    start->user = user;
    g_string_assign(start->context, start->session_context ? start->session_context : "");
    if (start->session_context)
        submit_prompt(start, CV_STAGE_FOLLOW_UP);
    else
        cv_task_consult(start->task,
                        at_stage(start, AWAITING_SESSION_HOOKS, CV_STAGE_SESSION_START), "{ss}",
                        "source", start->task->replay.needs_history_load ? "resume" : "startup");
}

static void steer(CvRunner *runner)
{
    const StartHooks *start = (StartHooks *)runner;

    if (start->state == HANDED_ON && start->inner->steer)
        start->inner->steer(start->inner);
}

static void cancel(CvRunner *runner)
{
    StartHooks *start = (StartHooks *)runner;

    start->is_cancelled = true;
    if (start->state == HANDED_ON)
        start->inner->cancel(start->inner);
}

static void free_runner(CvRunner *runner)
{
    StartHooks *start = (StartHooks *)runner;

    start->inner->free(start->inner);
    g_string_free(start->context, TRUE);
    g_free(start->session_context);
    g_free(start);
}

CvRunner *cv_start_hooks_runner_new(CvTask *task, CvRunner *inner)
{
    StartHooks *start = g_new(StartHooks, 1);

    *start = (StartHooks){
        .runner = {.start_turn = start_turn, .steer = steer, .cancel = cancel, .free = free_runner},
        .inner = inner,
        .task = task,
        .context = g_string_new(NULL)};
    cv_soon_init(&start->step, task->loop, advance, start);
    return &start->runner;
}
