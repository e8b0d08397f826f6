#include "runtime/task/start_hooks_runner.h"

#include "base/text.h"
#include "runtime/task/hooks.h"
#include "runtime/task/progress.h"

/* Each state but the last names the hooks that are awaited. */
typedef enum {
    OPENING_SESSION,
    OPENING_PROMPT,
    OPENING_REQUEST,
    OPENING_HANDED_ON,
} OpeningState;

typedef struct {
    CvRunner runner; /* first, so the handle converts back */
    CvRunner *inner;
    CvTask *task;
    char *session_context; /* NULL until the first turn has opened */

    OpeningState state;
    CvSoon step;
    CvHookOutcome outcome;
    GString *context;
    char *message;
    bool is_cancelled;
    CvDoneFn done;
    void *user;
} Opening;

static CvConsultation at_stage(Opening *opening, OpeningState state, CvStage stage)
{
    opening->state = state;
    return (CvConsultation){stage, NULL, &opening->outcome, &opening->step};
}

/* A task's first message is no user's prompt, and its later ones follow up on it. */
static void submit_prompt(Opening *opening, CvStage stage_of_task)
{
    CvStage stage = opening->task->parent ? stage_of_task : CV_STAGE_PROMPT;

    cv_task_consult(opening->task,
                    at_stage(opening, OPENING_PROMPT, opening->message ? stage : CV_STAGE_NEVER),
                    "{ss}", "prompt", opening->message);
}

/* A harness makes its own requests, so its whole turn counts as one. */
static void submit_request(Opening *opening)
{
    CvStage stage = opening->task->agent->driver ? CV_STAGE_REQUEST : CV_STAGE_NEVER;

    cv_task_consult(opening->task, at_stage(opening, OPENING_REQUEST, stage), "{si}", "iteration",
                    1);
}

static void hand_on(Opening *opening, const GError *error)
{
    g_autofree char *message = g_steal_pointer(&opening->message);

    opening->state = OPENING_HANDED_ON;
    cv_outcome_clear(&opening->outcome);
    cv_task_note_hook_context(opening->task, opening->context->str);
    if (error)
        opening->done(error, opening->user);
    else
        opening->inner->start_turn(opening->inner, message, opening->done, opening->user);
}

static void advance(void *user)
{
    Opening *opening = user;
    g_autoptr(GError) error =
        opening->is_cancelled ? cv_error_new_cancelled() : cv_outcome_error(&opening->outcome);

    if (opening->outcome.context)
        cv_text_append_paragraph(opening->context, opening->outcome.context->str);
    if (error || opening->state == OPENING_REQUEST) {
        hand_on(opening, error);
    } else if (opening->state == OPENING_SESSION) {
        opening->session_context = g_strdup(opening->context->str);
        submit_prompt(opening, opening->task->replay.needs_history_load ? CV_STAGE_FOLLOW_UP
                                                                        : CV_STAGE_NEVER);
    } else {
        submit_request(opening);
    }
}

static void start_turn(CvRunner *runner, const char *message, CvDoneFn done, void *user)
{
    Opening *opening = (Opening *)runner;

    if (!message && opening->session_context) {
        opening->state = OPENING_HANDED_ON;
        opening->inner->start_turn(opening->inner, NULL, done, user);
        return;
    }
    opening->message = g_strdup(message);
    opening->is_cancelled = false;
    opening->done = done;
    opening->user = user;
    g_string_assign(opening->context, opening->session_context ? opening->session_context : "");
    if (opening->session_context)
        submit_prompt(opening, CV_STAGE_FOLLOW_UP);
    else
        cv_task_consult(opening->task, at_stage(opening, OPENING_SESSION, CV_STAGE_SESSION_START),
                        "{ss}", "source",
                        opening->task->replay.needs_history_load ? "resume" : "startup");
}

static void steer(CvRunner *runner)
{
    const Opening *opening = (Opening *)runner;

    if (opening->state == OPENING_HANDED_ON && opening->inner->steer)
        opening->inner->steer(opening->inner);
}

static void cancel(CvRunner *runner)
{
    Opening *opening = (Opening *)runner;

    opening->is_cancelled = true;
    if (opening->state == OPENING_HANDED_ON)
        opening->inner->cancel(opening->inner);
}

static void free_opening(CvRunner *runner)
{
    Opening *opening = (Opening *)runner;

    opening->inner->free(opening->inner);
    g_string_free(opening->context, TRUE);
    g_free(opening->session_context);
    g_free(opening);
}

CvRunner *cv_start_hooks_runner_new(CvTask *task, CvRunner *inner)
{
    Opening *opening = g_new(Opening, 1);

    *opening = (Opening){.runner = {.start_turn = start_turn,
                                    .steer = steer,
                                    .cancel = cancel,
                                    .free = free_opening},
                         .inner = inner,
                         .task = task,
                         .context = g_string_new(NULL)};
    cv_soon_init(&opening->step, task->loop, advance, opening);
    return &opening->runner;
}
