/* The top-level `toolsets`, `commands` and `skills`, which agents include by name. */
#pragma once

#include "config/document.h"

/* Gives each agent what its `use_` keys name, after its own. From then on an agent's `commands` is
 * a mapping and its `skills` a list, whichever way they were written. */
void cv_groups_resolve(CvDocument *document, CvDiagnostics *diagnostics);
