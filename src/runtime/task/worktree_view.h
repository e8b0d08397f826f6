/* What a worktree means to the model that works in it, and to those above it. Does no I/O. */
#pragma once

#include "runtime/task/task.h"

/* Returns the owned cause for which the task's worktree forbids `action`, or NULL. */
char *cv_worktree_forbids(const CvTask *task, const CvAction *action);

/* Turns an agent's system prompt into that of a task in a worktree, if it is in one. */
void cv_worktree_instruct(GString *prompt, const CvTask *task);

/* These say where a task's own worktree is and what has become of it, if it has one. */
void cv_worktree_append_text(GString *out, const CvTask *task);
void cv_worktree_add_fields(json_t *entry, const CvTask *task);
