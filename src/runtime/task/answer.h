/* Decides whether a task has answered, whatever runs it.
 *
 * An answer is a message that ends a turn, says something, is not a tool call written as text, and
 * fits the agent's `structured_output`. A runner asks for a reminder when its model stops, and the
 * task settles the matter before it ends. */
#pragma once

#include "runtime/task/task.h"

/* Keeps the task's `answer` up to date with a record of its own. */
void cv_answer_note_record(CvTask *task, const CvEvent *record);

/* Restores the state from `reply`, the last message of a history that was read back. */
void cv_answer_recall(CvTask *task, CvMessage *reply);

/* Whether the task would end with this turn: it has no live children and no unread message. */
bool cv_answer_is_due(const CvTask *task);

/* Call when the task's model has stopped. Returns the owned message with which the turn must go on,
 * not yet recorded, or NULL if the turn may end. */
CvMessage *cv_answer_make_reminder(CvTask *task);

/* Fails if the task has no answer and cannot complete without one. */
bool cv_answer_check(const CvTask *task, GError **error);

/* Whether the task has used all its tries at a structured answer. */
bool cv_answer_is_out_of_tries(const CvTask *task);

/* Call before the task completes. With no answer, the task fails or gets a note on its receipt. */
void cv_answer_settle(CvTask *task);

/* Returns the owned text of the task's answer, which is empty if it has none. */
char *cv_answer_text(const CvTask *task);

/* Appends what a coding CLI must be told about the form of its answer, if anything. */
void cv_answer_instruct(GString *instruction, const CvAgentConfig *agent);

/* These convert what a worker needs of the state. The first returns an owned value. */
json_t *cv_answer_state_encode(const CvAnswerState *state);
void cv_answer_state_decode(CvAnswerState *state, const json_t *fields);

void cv_answer_state_clear(CvAnswerState *state);
