#include "runtime/task/inbox.h"

#include <string.h>

#include "base/text.h"
#include "runtime/task/progress.h"

void cv_task_add_to_inbox(CvTask *task, uint64_t id, const char *text)
{
    size_t size = strlen(text) + 1;
    CvPost *post = g_malloc(sizeof *post + size);

    post->id = id;
    memcpy(post->text, text, size);
    g_queue_push_tail(&task->inbox.unread, post);
    task->inbox.last_posted = id;
}

void cv_task_remove_from_inbox(CvTask *task, uint64_t last_id)
{
    GQueue *unread = &task->inbox.unread;

    while (unread->head && ((const CvPost *)unread->head->data)->id <= last_id)
        g_free(g_queue_pop_head(unread));
    task->inbox.last_taken = MAX(task->inbox.last_taken, last_id);
    task->inbox.has_taken_reminder &= last_id == 0;
}

bool cv_task_has_messages(const CvTask *task)
{
    return task->inbox.reminder ||
           task->inbox.last_posted > MAX(task->inbox.last_taken, task->inbox.last_dropped);
}

void cv_task_drop_inbox(CvTask *task)
{
    if (!cv_task_has_messages(task))
        return;
    task->inbox.last_dropped = task->inbox.last_posted;
    g_clear_pointer(&task->inbox.reminder, g_free);
    cv_task_note_remark(task, "it ended before it read the last message sent to it");
}

void cv_task_post(CvTask *task, const char *message)
{
    g_autofree char *scrubbed = cv_task_scrub(task, message);

    cv_task_note_text(task, CV_EVENT_POSTED, scrubbed);
    cv_task_announce_post(task);
}

void cv_task_announce_post(CvTask *task)
{
    if (cv_task_is_ending(task))
        cv_task_drop_inbox(task);
    else if (task->lifecycle.phase == CV_PHASE_IN_TURN && task->lifecycle.runner->steer)
        task->lifecycle.runner->steer(task->lifecycle.runner);
    for (const GSList *link = task->inbox.wakes; link; link = link->next)
        cv_soon_schedule(link->data);
    cv_soon_schedule(&task->lifecycle.step);
}

char *cv_task_peek_inbox(const CvTask *task, uint64_t after_id, uint64_t last_id)
{
    uint64_t last_gone = MAX(task->inbox.last_taken, task->inbox.last_dropped);
    GString *text = task->inbox.reminder ? g_string_new(task->inbox.reminder) : NULL;

    for (const GList *link = task->inbox.unread.head; link; link = link->next) {
        const CvPost *post = link->data;

        if (post->id <= MAX(after_id, last_gone) || post->id > last_id)
            continue;
        text = text ? text : g_string_new(NULL);
        cv_text_append_paragraph(text, post->text);
    }
    return text ? g_string_free(text, FALSE) : NULL;
}

char *cv_task_take_inbox_up_to(CvTask *task, uint64_t last_id)
{
    char *text = cv_task_peek_inbox(task, 0, last_id);

    if (text)
        task->inbox.last_taken = last_id;
    task->inbox.has_taken_reminder |= task->inbox.reminder != NULL;
    g_clear_pointer(&task->inbox.reminder, g_free);
    return text;
}

char *cv_task_take_inbox(CvTask *task)
{
    return cv_task_take_inbox_up_to(task, task->inbox.last_posted);
}

void cv_task_watch_inbox(CvTask *task, CvSoon *wake)
{
    task->inbox.wakes = g_slist_prepend(task->inbox.wakes, wake);
}

void cv_task_unwatch_inbox(CvTask *task, CvSoon *wake)
{
    task->inbox.wakes = g_slist_remove(task->inbox.wakes, wake);
}
