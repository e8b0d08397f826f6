/* How a runner tells its task what is happening. Most calls make a record, and
 * runtime/task/apply.h then changes the task as the record says. */
#pragma once

#include "runtime/task/task.h"

/* Sets the line that says what the task is doing now. Records nothing. */
void cv_task_note_activity(CvTask *task, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* This is the `report_progress` of CvToolContext. */
void cv_task_note_call_progress(const CvInvocation *invocation, const char *text);

/* Publishes a piece of the message being written. Text past the task's limit fails the task. */
void cv_task_note_delta(CvTask *task, CvChannel channel, const char *text, size_t length);

/* Notes that a message has joined the task's conversation. */
void cv_task_note_message(CvTask *task, CvMessage *message);

/* Records a message in the user's role. The messages taken from its inbox then count as read. */
void cv_task_note_user_message(CvTask *task, const char *text);

/* Notes that a request failed and will be made again, so its text is discarded. */
void cv_task_note_retry(CvTask *task, const char *reason, uint64_t delay_ms);

/* Both labels must last as long as the session. */
void cv_task_note_fallback(CvTask *task, const char *failed_model, const char *next_model,
                           const char *reason);

/* `history` is what a completed compaction leaves, and is NULL otherwise. */
void cv_task_note_compaction(CvTask *task, CvCompactionStatus status, const char *summary,
                             const GPtrArray *history, CvContext context);

/* Sets what the task's hooks want its model to know during this turn. */
void cv_task_note_hook_context(CvTask *task, const char *text);

void cv_task_note_max_iterations(CvTask *task, int limit);

/* Adds what one request used and cost, or a correction to that. */
void cv_task_note_usage(CvTask *task, const CvUsage *usage, CvContext context,
                        CvRequestTag request);

/* Puts a remark on its receipt, and tells the user, unless the receipt has it already. */
void cv_task_note_remark(CvTask *task, const char *remark);

/* Tells the user, and leaves the receipt as it is. */
void cv_task_tell_user(CvTask *task, const char *text);

/* Records that the task is held up for `reason`, or that it goes on if `reason` is NULL. */
void cv_task_note_pause(CvTask *task, const char *reason);

/* Records an event of a type that has a note. */
void cv_task_note_text(CvTask *task, CvEventType type, const char *text);

/* Records an event of a type that has details, and takes them. */
void cv_task_note_details(CvTask *task, CvEventType type, json_t *details);

/* Takes `denial`. */
void cv_task_note_denial(CvTask *task, CvDenial *denial);

/* Puts `path` on its receipt, unless it is there already. */
void cv_task_note_changed_file(CvTask *task, const char *path);

/* Sets `result_bytes_left` from what is left of the task's window. It records nothing. */
void cv_task_note_context(CvTask *task, CvContext context);

/* `bytes` of results have been added to its context since cv_task_note_context. */
void cv_task_note_context_growth(CvTask *task, size_t bytes);

/* Adds to its `file_versions`, and records nothing. Accepts NULL. A file tool reads them on its
 * thread, which is safe because a task's file tools run one after another. */
void cv_task_learn_versions(CvTask *task, const json_t *versions);

/* Gives `listener` the text so far of the message that the task is writing, if there is any. */
void cv_task_repeat_open_text(const CvTask *task, CvListener *listener);
