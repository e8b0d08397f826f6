/* The tools of one agent, which all its tasks share. */
#pragma once

#include "config/team.h"
#include "core/prompt.h"
#include "tools/invocation.h"

typedef struct CvToolbox CvToolbox;

/* Returns an owned toolbox for the agent's `toolsets`, and reports their mistakes. Needs no
 * environment. `types` is the static, NULL-terminated list of what a file may name. */
CvToolbox *cv_toolbox_new(const CvAgentConfig *agent, const CvToolsetType *const *types,
                          CvDiagnostics *diagnostics);

/* Makes the tools ready to run, and reports what is missing from the environment. `setup` needs no
 * agent or options. */
void cv_toolbox_prepare(CvToolbox *toolbox, CvToolsetSetup setup, CvDiagnostics *diagnostics);

/* Leaves a parameter of a built-in tool out of the specs, or the whole tool if `parameter` is NULL.
 * A call that still uses it is handled as before. Does nothing if there is no such tool. */
void cv_toolbox_withhold(CvToolbox *toolbox, const char *name, const char *parameter);

typedef struct {
    /* Reports that the task goes on without some tools, for its receipt. Every cv_toolbox_open
     * repeats the warning for as long as it is true. */
    void (*on_warning)(const char *text, void *user);

    /* An error ends the task's turn. */
    CvDoneFn done;
} CvOpenHandler;

/* Brings the tools up to date before a request. Returns NULL, and calls nothing but `on_warning`,
 * if there is nothing to wait for. `handler` is borrowed until `done`. */
CvOp *cv_toolbox_open(CvToolbox *toolbox, const CvToolContext *context,
                      const CvOpenHandler *handler, void *user);

/* Adopts the tools that the servers offer now, without waiting. cv_toolbox_open does this too. */
void cv_toolbox_update(CvToolbox *toolbox, const CvToolContext *context);

/* Updates the toolbox if it was last updated for another context. Tasks in different worktrees have
 * different servers. */
void cv_toolbox_focus(CvToolbox *toolbox, const CvToolContext *context);

/* Whether some of its tools are known only at run time. */
bool cv_toolbox_has_servers(const CvToolbox *toolbox);

/* Returns an owned array with a CvToolsetStatus for each toolset of a prepared toolbox. It starts
 * nothing. The strings are borrowed until the loop turns. */
GArray *cv_toolbox_statuses(const CvToolbox *toolbox, const CvToolContext *context);

/* Returns owned lines, which may hold any text, about tools left out of servers that are ready. */
GPtrArray *cv_toolbox_warnings(const CvToolbox *toolbox, const CvToolContext *context);

/* Returns the borrowed array of CvToolset. */
const GPtrArray *cv_toolbox_toolsets(const CvToolbox *toolbox);

/* What the toolsets tell the model; borrowed until the loop turns. */
const char *cv_toolbox_instructions(const CvToolbox *toolbox);

/* Returns a CvToolSpec for each tool. The array is borrowed, and its items until the loop turns. */
const GPtrArray *cv_toolbox_specs(const CvToolbox *toolbox);

/* The tool of that name, borrowed as long as the toolbox, or NULL. */
const CvTool *cv_toolbox_find(const CvToolbox *toolbox, const char *name);

/* Sets the tool, toolset and state of `invocation`, or fails with a message for the model. */
bool cv_toolbox_bind(const CvToolbox *toolbox, const char *name, CvInvocation *invocation,
                     GError **error);

/* No call of its tools may be running, and the pools of its servers must be closed. */
void cv_toolbox_free(CvToolbox *toolbox);
