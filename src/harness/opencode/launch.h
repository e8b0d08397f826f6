/* The command line and the settings with which opencode starts. */
#pragma once

#include "harness/driver.h"

/* The driver's `prepare`. */
bool cv_opencode_prepare(const CvHarnessJob *job, CvLaunch *launch, GError **error);
