/* Starts Claude Code so that no setting lets it act without asking. */
#pragma once

#include "harness/driver.h"

/* These are the driver's `prepare` and `context_files`. */
bool cv_claude_prepare(const CvHarnessJob *job, CvLaunch *launch, GError **error);
extern const CvContextFilePlaces cv_claude_context_files;
