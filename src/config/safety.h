/* The safety modes, which decide the calls that no rule does: see docs/permissions.md. */
#pragma once

typedef enum {
    CV_SAFETY_STRICT,
    CV_SAFETY_BALANCED,
    CV_SAFETY_RESTRICTED,
    CV_SAFETY_AUTONOMOUS,
    CV_SAFETY_DEFAULT,
} CvSafety;

/* Indexed by CvSafety. The default mode has NULL for a name, which ends the list. */
extern const char *const cv_safety_names[];

/* Returns CV_SAFETY_DEFAULT for NULL or an unknown name. */
CvSafety cv_safety_from_name(const char *name);
