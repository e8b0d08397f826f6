#include "runtime/tools/steering.h"

#include "base/text.h"
#include "runtime/task/hooks.h"
#include "runtime/task/inbox.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/progress.h"
#include "runtime/task/spending.h"

/* A message that the hooks are checking. The task cannot end before they finish. */
typedef struct {
    CvTask *task;
    GString *message;
    CvHookOutcome outcome;
    CvSoon judged;
} PendingMessage;

static void deliver(void *user)
{
    g_autofree PendingMessage *pending = user;
    g_autoptr(GString) message = pending->message;
    g_autoptr(GError) error = cv_outcome_error(&pending->outcome);

    if (pending->outcome.context)
        cv_text_append_paragraph(message, pending->outcome.context->str);
    if (error) {
        g_prefix_error(&error, "a message was not delivered: ");
        cv_task_note_remark(pending->task, error->message);
    } else {
        cv_task_post(pending->task, message->str);
    }
    cv_outcome_clear(&pending->outcome);
}

static void send_through_hooks(CvTask *task, const char *message)
{
    PendingMessage *pending = g_new(PendingMessage, 1);
    g_autofree char *scrubbed = cv_task_scrub(task, message);

    *pending = (PendingMessage){.task = task, .message = g_string_new(message)};
    cv_soon_init(&pending->judged, task->loop, deliver, pending);
    cv_task_consult(task,
                    (CvConsultation){CV_STAGE_STEERING, NULL, &pending->outcome, &pending->judged},
                    "{s[s]}", "steering_messages", scrubbed);
}

static bool check_reachable(CvTask *task, GError **error)
{
    g_autoptr(GError) spent = cv_account_check(task);

    if (cv_task_is_ending(task))
        return cv_fail(error, "the task is stopping; send the message once it has ended");
    for (const CvTask *above = task->parent; above; above = above->parent) {
        if (cv_task_is_ending(above) || above->lifecycle.phase == CV_PHASE_COMMITTING)
            return cv_fail(error, "a task above it is ending; send the message once it has");
    }
    return !spent || cv_fail(error, "%s", spent->message);
}

bool cv_task_send(CvTask *task, const char *message, GError **error)
{
    g_autoptr(GPtrArray) hooks = cv_task_select_hooks(task, CV_STAGE_STEERING, NULL);

    if (cv_text_is_blank(message))
        return cv_fail(error, "message must not be empty");
    if (!check_reachable(task, error))
        return false;
    if (task->lifecycle.phase == CV_PHASE_IDLE)
        cv_task_begin(task, (CvTurn){.message = message});
    else if (hooks && task->lifecycle.phase == CV_PHASE_IN_TURN)
        send_through_hooks(task, message);
    else
        cv_task_post(task, message);
    return true;
}
