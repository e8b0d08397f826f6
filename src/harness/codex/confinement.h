/* Leaves Codex no way to act without asking, beyond what the session's rules allow anyway. */
#pragma once

#include "harness/driver.h"

/* Returns the borrowed key from the environment, or NULL. A login with it is never saved. */
const char *cv_codex_api_key(void);

/* Returns the longest time that Codex may wait for a command that it has left running. */
uint64_t cv_codex_longest_poll_ms(const CvHarnessJob *job);

bool cv_codex_prepare(const CvHarnessJob *job, CvLaunch *launch, GError **error);

/* Returns the owned settings that a thread must have in place of the user's and the project's.
 * `settings` is Codex's answer to config/read, with its layers. Does no I/O. */
json_t *cv_codex_overrides(const CvHarnessJob *job, const json_t *settings);
