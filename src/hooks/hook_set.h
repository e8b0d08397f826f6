/* The `hooks` of one agent. */
#pragma once

#include "config/team.h"
#include "hooks/hook_keys.h"
#include "hooks/outcome.h"

typedef struct CvHookSet CvHookSet;

/* Returns an owned set, or NULL if the agent has no hooks, and reports their mistakes. Needs no
 * environment. `agent` is borrowed as long as the set. Every other function accepts NULL. */
CvHookSet *cv_hook_set_new(const CvAgentConfig *agent, CvDiagnostics *diagnostics);

/* Gives each hook its environment, from covey's own. Call it once, before any hook runs, and only
 * if cv_hook_set_new reported no error. */
void cv_hook_set_prepare(CvHookSet *set, const char *directory, CvDiagnostics *diagnostics);

/* Adds the stage's hooks that match `tool` to `*hooks`, an owned array of borrowed CvHook that is
 * made on first need. A hook that is there already moves to the end, so that it runs once and sees
 * every rewrite. A NULL tool matches all. `aliases` is NULL or the tool's other names,
 * NULL-terminated. */
void cv_hook_set_select(const CvHookSet *set, CvStage stage, const char *tool,
                        const char *const *aliases, GPtrArray **hooks);

/* Whether the set has the builtin redact_secrets. */
bool cv_hook_set_redacts(const CvHookSet *set);

void cv_hook_set_free(CvHookSet *set);
