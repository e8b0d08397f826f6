/* What a harness with sub-agents needs for one turn: its task tools, and the news of its tasks. */
#pragma once

#include "runtime/external/tool_socket.h"

typedef struct CvDelegation CvDelegation;

/* Whether the task is a harness that has task tools. */
bool cv_delegation_is_wanted(const CvTask *task);

/* Adds what a leading CLI must be told to its instruction. */
void cv_delegation_instruct(GString *instruction, const CvTask *task);

/* Adds the results that it has not had to the messages for its CLI. */
void cv_delegation_give_notice(CvTask *task);

/* Returns an owned handle, or fails. */
CvDelegation *cv_delegation_new(CvTask *task, GError **error);

/* Borrowed; see CvHarnessJob. */
const char *const *cv_delegation_command(const CvDelegation *leading);

/* Takes calls from below `keeper`. `on_idle` is scheduled whenever the last of them ends. */
void cv_delegation_begin(CvDelegation *leading, pid_t keeper, CvSoon *on_idle);

/* The rest accept NULL. */

/* Takes no more calls. */
void cv_delegation_hold(CvDelegation *leading);

/* The CLI is gone: abandons its calls. */
void cv_delegation_end(CvDelegation *leading);

/* Whether some call runs. */
bool cv_delegation_is_busy(const CvDelegation *leading);

/* Only while it is not busy. */
void cv_delegation_free(CvDelegation *leading);
