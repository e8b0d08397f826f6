/* What a session is waiting for its user to say.
 *
 * The details of CV_EVENT_QUESTION have a number, "question", and a "kind":
 *   "approval"  "tool", "arguments", and "always": the rules that this answer would add, if any.
 *               The answers are "once", "always" and "everything".
 *   "budget"    those of CV_EVENT_BUDGET_EXCEEDED, and "raised": the limit that `true` would set.
 *   "input"     "message", perhaps a "title" and a JSON "schema". The answer fits the schema. */
#pragma once

#include "runtime/task/task.h"

typedef struct {
    CvAnswerFn done;

    /* Optional. Whether the rules now settle the question, which is then answered with "once". */
    bool (*is_moot)(void *user);
} CvQuestionHandler;

/* Takes `details`. `done` gets a NULL answer if the user declines, and an error on a cancel. */
CvOp *cv_question_ask(CvTask *task, json_t *details, CvQuestionHandler handler, void *user);

/* `answer` is NULL to decline. Does nothing if the question is no longer open. */
void cv_questions_answer(CvQuestions *questions, int64_t number, json_t *answer);

void cv_questions_decline_all(CvQuestions *questions);

/* Only records that the question of that number is closed. */
void cv_question_record_closing(CvTask *task, int64_t number);

/* Closes the questions that a change of the rules has settled. */
void cv_questions_review(CvQuestions *questions);

/* The `ask_user` of CvToolContext. Returns NULL, and never calls `done`, if nobody can be asked. */
CvOp *cv_questions_ask_for_tool(const CvInvocation *invocation, const json_t *question,
                                CvAnswerFn done, void *user);
