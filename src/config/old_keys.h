/* The keys of version 0, which files still use under any version or none. */
#pragma once

#include "config/document.h"

/* Renames each model's `type` to `provider`. */
void cv_old_keys_upgrade_models(CvDocument *document);

/* Turns each agent's `think`, `todo` and `memory` into a toolset, unless it lists that type. */
void cv_old_keys_upgrade_agents(CvDocument *document);
