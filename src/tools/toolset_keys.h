/* Reading one entry of an agent's `toolsets`. */
#pragma once

#include "tools/tool.h"

/* Docker Agent's other toolsets, NULL-terminated. A team runs without them, as having fewer tools
 * is never less safe. */
extern const char *const cv_lacking_toolsets[];

/* Returns the type that `options` names, or NULL, and reports the entry's mistakes. `types` is the
 * NULL-terminated list of what a file may name. */
const CvToolsetType *cv_toolset_read_type(const CvNode *options, const CvAgentConfig *agent,
                                          const CvToolsetType *const *types,
                                          CvDiagnostics *diagnostics);

/* Reports each name under `tools` that is not in `names`. cv_toolset_read_type does this for a type
 * whose tools are fixed. */
void cv_toolset_check_listed(const CvNode *options, GPtrArray *names, CvDiagnostics *diagnostics);
