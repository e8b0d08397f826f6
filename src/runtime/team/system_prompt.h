/* What an agent is told before any message, apart from what its toolsets say. */
#pragma once

#include "tools/tool.h"

/* Returns the owned text, and reports what it could not read. Nothing in it depends on a task, so
 * that all tasks of an agent share a cacheable prefix. `setup` has no options. Blocks. */
char *cv_system_prompt_make(const CvToolsetSetup *setup, CvDiagnostics *diagnostics);
