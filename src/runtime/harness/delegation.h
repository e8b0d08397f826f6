/* What a harness with sub-agents needs for one turn: its task tools, and its tasks' results. */
#pragma once

#include "runtime/external/tool_socket.h"

typedef struct CvDelegation CvDelegation;

/* Whether the task is a harness that has task tools. */
bool cv_delegation_is_wanted(const CvTask *task);

/* Adds what a CLI with sub-agents must be told to its instruction. */
void cv_delegation_instruct(GString *instruction, const CvTask *task);

/* Adds the results that the task has not been given to the messages for its CLI. */
void cv_delegation_give_notice(CvTask *task);

/* Returns an owned handle, or fails. */
CvDelegation *cv_delegation_new(CvTask *task, GError **error);

/* The command is borrowed; see `task_tools` of CvHarnessJob. */
const char *const *cv_delegation_command(const CvDelegation *delegation);

/* Accepts calls from descendants of `keeper`. `on_idle` is scheduled when the last call ends. */
void cv_delegation_begin(CvDelegation *delegation, pid_t keeper, CvSoon *on_idle);

/* The functions below accept NULL. */

/* Takes no more calls. */
void cv_delegation_hold(CvDelegation *delegation);

/* Abandons the calls of a CLI that is gone. */
void cv_delegation_end(CvDelegation *delegation);

/* Whether any call is running. */
bool cv_delegation_is_busy(const CvDelegation *delegation);

/* The delegation must not be busy. */
void cv_delegation_free(CvDelegation *delegation);
