#include "config/safety.h"

#include <glib.h>

const char *const cv_safety_names[] = {
    [CV_SAFETY_STRICT] = "strict",
    [CV_SAFETY_BALANCED] = "balanced",
    [CV_SAFETY_RESTRICTED] = "restricted",
    [CV_SAFETY_AUTONOMOUS] = "autonomous",
    [CV_SAFETY_DEFAULT] = NULL,
};

CvSafety cv_safety_from_name(const char *name)
{
    CvSafety safety = CV_SAFETY_STRICT;

    while (safety < CV_SAFETY_DEFAULT && g_strcmp0(name, cv_safety_names[safety]) != 0)
        safety++;
    return safety;
}
