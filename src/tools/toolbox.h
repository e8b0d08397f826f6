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

/* Adds a toolset that the agent has without naming it. */
void cv_toolbox_add_implied(CvToolbox *toolbox, const CvToolsetType *type);

/* Makes the tools ready to run, and reports what is missing from the environment. */
void cv_toolbox_prepare(CvToolbox *toolbox, const char *directory, CvDiagnostics *diagnostics);

/* Appends a paragraph for each toolset that has something to tell the model. */
void cv_toolbox_append_instructions(const CvToolbox *toolbox, GString *system_prompt);

/* CvToolSpec for each tool; borrowed. */
const GPtrArray *cv_toolbox_specs(const CvToolbox *toolbox);

/* The tool of that name, or NULL. */
const CvTool *cv_toolbox_find(const CvToolbox *toolbox, const char *name);

/* Sets the tool, toolset and state of `invocation`, or fails with a message for the model. */
bool cv_toolbox_bind(const CvToolbox *toolbox, const char *name, CvInvocation *invocation,
                     GError **error);

void cv_toolbox_free(CvToolbox *toolbox);
