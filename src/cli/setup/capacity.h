/* Fits the limits of covey run, serve and worker to this machine. */
#pragma once

#include "core/session_limits.h"

/* Returns `wanted` with a default for max_commands, which is lowered if descriptors are few. */
CvSessionLimits cv_capacity_fit(CvSessionLimits wanted);
