/* What the gates of opencode and pi share. A gate is a small script that covey has the CLI load,
 * and that asks covey about each call before the call runs. */
#pragma once

#include "harness/driver.h"

/* Writes `script` to a private file, after the functions that every gate has, and returns its owned
 * path. Call it once the launch has its own variables. Blocks. The functions are:
 *
 *   isFolder(path), realPath(path)
 *   findHidden(ask, kind, paths)  resolves to the Set of those paths that the model may not see,
 *                                 where `ask(question)` resolves to cv_gate_find_hidden's answer
 *   ownNames                      the variables that a command must not inherit */
char *cv_gate_write(CvLaunch *launch, const char *script, GError **error);

/* Answers findHidden with an owned array of booleans, or returns NULL for any other question. */
json_t *cv_gate_find_hidden(const CvHarnessJob *job, const json_t *question);
