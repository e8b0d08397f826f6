/* Reads what a command hook prints. Does no I/O. */
#pragma once

#include "hooks/outcome.h"

/* Adds the answer in `output`, valid UTF-8, to `outcome`. `input` is what the hook was given. Fails
 * on an answer that cannot be understood. */
bool cv_hook_read_answer(const CvHook *hook, const char *output, const json_t *input,
                         CvHookOutcome *outcome, GError **error);
