/* Runs a session in the background, until it is idle and nobody is attached. */
#pragma once

#include "runtime/session/session.h"

/* After cv_detach_prepare. Once the last of `commands` is accepted and stored, it prints the
 * session's ID and leaves the shell. If that one is refused or cannot be stored, it says why and
 * the session is left as it was. A later failure of the store is printed too. Returns the exit
 * code. */
int cv_detached_run(const CvSessionOptions *options, const GPtrArray *commands, bool prints_json);
