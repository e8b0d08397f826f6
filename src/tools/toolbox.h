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

typedef struct {
    /* The task goes on without some tools, which belongs on its receipt. */
    void (*on_warning)(const char *text, void *user);

    /* An error ends the task's turn. */
    CvDoneFn done;
} CvOpenHandler;

/* Brings the tools up to date before a request. Returns NULL, and calls nothing but `on_warning`,
 * if there is nothing to wait for. `handler` is borrowed until `done`. */
CvOp *cv_toolbox_open(CvToolbox *toolbox, const CvToolContext *context,
                      const CvOpenHandler *handler, void *user);

/* What the toolsets tell the model; borrowed until the loop turns. */
const char *cv_toolbox_instructions(const CvToolbox *toolbox);

/* CvToolSpec for each tool; borrowed. */
const GPtrArray *cv_toolbox_specs(const CvToolbox *toolbox);

/* The tool of that name, or NULL. */
const CvTool *cv_toolbox_find(const CvToolbox *toolbox, const char *name);

/* Sets the tool, toolset and state of `invocation`, or fails with a message for the model. */
bool cv_toolbox_bind(const CvToolbox *toolbox, const char *name, CvInvocation *invocation,
                     GError **error);

void cv_toolbox_free(CvToolbox *toolbox);
