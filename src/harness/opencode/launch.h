/* The command line and the settings with which opencode starts. */
#pragma once

#include "harness/driver.h"

bool cv_opencode_prepare(const CvHarnessJob *job, CvLaunch *launch, GError **error);
