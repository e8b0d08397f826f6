/* An agent's `instruction` or `instruction_file`. */
#pragma once

#include "config/node.h"

/* Returns the owned text with its templates expanded, never NULL. Files are read from the folder of
 * the team file at `team_path`, and may not lie outside it. */
char *cv_instruction_read(const CvNode *agent, const char *team_path, CvDiagnostics *diagnostics);
