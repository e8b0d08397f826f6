/* The keys of a team file. Each toolset has its own table, beside its code. */
#pragma once

#include "config/schema.h"

extern const CvShape cv_team_shape;

/* Parts of it, from model_keys.c. */
extern const CvShape cv_model_shape;
extern const CvShape cv_provider_shape;
extern const CvShape cv_fallback_shape;
extern const CvShape cv_structured_output_shape;

/* In the order of CvSafety, NULL-terminated. */
extern const char *const cv_safety_names[];

typedef enum {
    CV_SAFETY_STRICT,
    CV_SAFETY_BALANCED,
    CV_SAFETY_RESTRICTED,
    CV_SAFETY_AUTONOMOUS,
    CV_SAFETY_DEFAULT,
} CvSafety;

/* CV_SAFETY_DEFAULT for NULL or an unknown name. */
CvSafety cv_safety_from_name(const char *name);
