/* The messages that a task has been sent and has not yet read.
 *
 * A message's ID is the number of the record that posted it, or that started the task. A runner
 * takes messages in order, but they stay in the inbox until a record of the conversation says that
 * they were read. So a resumed session finds every message that was taken and then lost. */
#pragma once

#include "runtime/task/task.h"

typedef struct {
    uint64_t id;
    char text[];
} CvPost;

/* Records a message for a task that is not idle, and wakes whatever can act on it. */
void cv_task_post(CvTask *task, const char *message);

/* These are the two halves of posting. Neither records anything. `id` must be the highest yet. */
void cv_task_add_to_inbox(CvTask *task, uint64_t id, const char *text);
void cv_task_announce_post(CvTask *task);

/* Removes the messages up to `last_id`. */
void cv_task_remove_from_inbox(CvTask *task, uint64_t last_id);

/* Whether there is anything for its runner to take. */
bool cv_task_has_messages(const CvTask *task);

/* Returns the owned text of the messages after `after_id` and up to `last_id` that have not been
 * taken or dropped, or NULL if there are none. */
char *cv_task_peek_inbox(const CvTask *task, uint64_t after_id, uint64_t last_id);

/* These take the messages up to `last_id`, or all of them, and return their owned text or NULL. */
char *cv_task_take_inbox_up_to(CvTask *task, uint64_t last_id);
char *cv_task_take_inbox(CvTask *task);

/* Keeps the messages of a task that is ending from its runner, and says so on its receipt. */
void cv_task_drop_inbox(CvTask *task);

/* `wake` is scheduled each time that a message is posted. */
void cv_task_watch_inbox(CvTask *task, CvSoon *wake);
void cv_task_unwatch_inbox(CvTask *task, CvSoon *wake);
