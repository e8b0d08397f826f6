#include "runtime/task/inbox.h"

#include "base/text.h"
#include "runtime/task/progress.h"

void cv_task_drop_inbox(CvTask *task)
{
    g_autofree char *unread = cv_task_take_inbox(task);

    if (unread)
        cv_task_note_remark(task, "it ended before it read the last message sent to it");
}

void cv_task_post(CvTask *task, const char *message)
{
    g_autofree char *scrubbed = cv_task_scrub(task, message);

    if (!task->inbox.text)
        task->inbox.text = g_string_new(NULL);
    cv_text_append_paragraph(task->inbox.text, scrubbed);
    cv_task_note_text(task, CV_EVENT_POSTED, scrubbed);
    if (cv_task_is_ending(task))
        cv_task_drop_inbox(task);
    else if (task->lifecycle.phase == CV_PHASE_IN_TURN && task->lifecycle.runner->steer)
        task->lifecycle.runner->steer(task->lifecycle.runner);
    for (const GSList *link = task->inbox.wakes; link; link = link->next)
        cv_soon_schedule(link->data);
    cv_soon_schedule(&task->lifecycle.step);
}

char *cv_task_take_inbox(CvTask *task)
{
    return task->inbox.text ? g_string_free(g_steal_pointer(&task->inbox.text), FALSE) : NULL;
}

void cv_task_shorten_inbox(CvTask *task, size_t length)
{
    g_string_erase(task->inbox.text, 0, (gssize)length);
    if (task->inbox.text->len == 0)
        g_free(cv_task_take_inbox(task));
}

void cv_task_watch_inbox(CvTask *task, CvSoon *wake)
{
    task->inbox.wakes = g_slist_prepend(task->inbox.wakes, wake);
}

void cv_task_unwatch_inbox(CvTask *task, CvSoon *wake)
{
    task->inbox.wakes = g_slist_remove(task->inbox.wakes, wake);
}
