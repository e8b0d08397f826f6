/* What a session does for a worker that asks. Requests are outside input, and borrowed for the
 * call. */
#pragma once

#include "remote/session/attempt.h"

/* Replies once every record so far is committed. */
void cv_errand_start_sync(CvAssignment *assignment, json_t *request);

/* Holds a request to the task's budgets, and replies with {error} or perhaps a {notice}. */
void cv_errand_start_claim(CvAssignment *assignment, json_t *request);

/* Gives up that claim. A reply whose usage never came is charged by its size. */
void cv_errands_release_claim(CvAssignment *assignment);

/* Runs a task tool or a skill's fork, and replies with {text, is_error, allowance}. */
void cv_errand_start_call(CvAssignment *assignment, json_t *request);

/* Cancels the call that `message` names. */
void cv_errands_abandon_call(CvAssignment *assignment, json_t *message);

/* Asks the user, and replies with any {answer}. */
void cv_errand_start_question(CvAssignment *assignment, json_t *request);

/* Withdraws the question to which the worker gave that number. */
void cv_errands_close_question(const CvAssignment *assignment, int64_t number);

/* Replies to a pull with the {parcel} of the task's worktree, or merges the parcel of a push into
 * that. Either may reply with {error}. */
void cv_errand_start_git(CvAssignment *assignment, json_t *request);

/* For errands whose replies join the conversation: takes the task's allowance from `request`. */
void cv_errands_note_allowance(CvAssignment *assignment, const json_t *request);
