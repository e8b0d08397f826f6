/* Starts Claude Code so that no setting lets it act without asking. */
#pragma once

#include "harness/driver.h"

/* The driver's `prepare` and `guides`. */
bool cv_claude_prepare(const CvHarnessJob *job, CvLaunch *launch, GError **error);
extern const CvGuidePlaces cv_claude_guides;
