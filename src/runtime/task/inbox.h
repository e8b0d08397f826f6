/* The messages that a task has been sent and has not yet read. */
#pragma once

#include "runtime/task/task.h"

/* Records a message for a task that is not idle, and wakes whatever can act on it. */
void cv_task_post(CvTask *task, const char *message);

/* Empties the inbox and returns its owned text, or NULL. */
char *cv_task_take_inbox(CvTask *task);

/* Removes the first `length` bytes of the inbox, which must have that many. */
void cv_task_shorten_inbox(CvTask *task, size_t length);

/* Empties the inbox of a task that is ending, and says on its receipt that a message was lost. */
void cv_task_drop_inbox(CvTask *task);

/* `wake` is scheduled each time that a message is posted. */
void cv_task_watch_inbox(CvTask *task, CvSoon *wake);
void cv_task_unwatch_inbox(CvTask *task, CvSoon *wake);
