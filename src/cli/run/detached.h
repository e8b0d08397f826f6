/* Runs a session in the background, until it is idle and nobody is attached. */
#pragma once

#include "runtime/session/session.h"

/* Call this after cv_detach_prepare. Once the last of `commands` is accepted and stored, it prints
 * the session's ID and leaves the shell. If that command is refused or cannot be stored, it prints
 * why and leaves the session as it was. It also prints a later store error. Returns the exit
 * code. */
int cv_detached_run(const CvSessionOptions *options, const GPtrArray *commands, bool prints_json);
