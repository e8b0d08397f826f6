/* What the user means by "/name words": one of an agent's commands, or else one of its skills. */
#pragma once

#include "config/commands.h"
#include "runtime/team/roster.h"

/* Fills in `out` and returns true, or returns false if `input` is an ordinary message. `agent` must
 * be prepared. Does no I/O. */
bool cv_slash_command_expand(const CvAgent *agent, const char *input, CvCommandText *out);
