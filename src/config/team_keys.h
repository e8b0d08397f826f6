/* The keys of a team file. Each toolset has its own table, beside its code. */
#pragma once

#include "config/safety.h"
#include "config/schema.h"

extern const CvShape cv_team_shape;

/* These parts of the shape are defined in model_keys.c. */
extern const CvShape cv_model_shape;
extern const CvShape cv_provider_shape;
extern const CvShape cv_fallback_shape;
extern const CvShape cv_structured_output_shape;
