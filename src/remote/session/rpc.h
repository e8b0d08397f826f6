/* Handles a worker's requests in the session. They are outside input, and borrowed for the call. */
#pragma once

#include "remote/session/attempt.h"

/* Replies once every record so far is committed. */
void cv_rpc_start_sync(CvSessionAttempt *attempt, json_t *request);

/* Reserves budget for a model request, and replies with {error} or perhaps a {notice}. */
void cv_rpc_start_reservation(CvSessionAttempt *attempt, json_t *request);

/* Releases that reservation. A reply whose usage never came is charged by its size. */
void cv_rpcs_release_reservation(CvSessionAttempt *attempt);

/* Runs a task tool or a skill's fork, and replies with {text, is_error, allowance}. */
void cv_rpc_start_call(CvSessionAttempt *attempt, json_t *request);

/* Cancels the call that `message` names. */
void cv_rpcs_abandon_call(CvSessionAttempt *attempt, json_t *message);

/* Asks the user, and replies with any {answer}. */
void cv_rpc_start_question(CvSessionAttempt *attempt, json_t *request);

/* Withdraws the question to which the worker gave that number. */
void cv_rpcs_close_question(const CvSessionAttempt *attempt, int64_t number);

/* Replies to a pull with the {parcel} of the task's worktree, or merges the parcel of a push into
 * that. Either may reply with {error}. */
void cv_rpc_start_git(CvSessionAttempt *attempt, json_t *request);

/* For RPCs whose replies join the conversation: reads the room for results from `request`. */
void cv_rpcs_note_bytes_left(CvSessionAttempt *attempt, const json_t *request);
