/* Starts a task for a tool call, which can take a while if the task needs a worktree. */
#pragma once

#include "runtime/tools/spawn.h"

/* The callback must finish the call, now or later. */
typedef void (*CvSpawnedFn)(CvInvocation *invocation, CvTask *task);

/* Starts a child of the caller and passes it to `spawned`, or fails the call. A worktree is planned
 * first, so that a repository that can have none is an error and not a failed task. The strings of
 * `spawn` must last as long as the call. */
void cv_spawn_for_call(CvInvocation *invocation, CvSpawn spawn, CvSpawnedFn spawned);
