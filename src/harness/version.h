/* Which version of a coding CLI is installed, and whether covey can drive it. These calls block. */
#pragma once

#include "harness/driver.h"

/* Returns the owned version that `program` names when it is run in `directory`. The answer is
 * cached until the program's file changes. Any thread may call this. */
char *cv_driver_read_version(const char *program, const char *directory, GError **error);

/* Fails, with the cause, if `version` is older than the driver's oldest. */
bool cv_driver_check_version(const CvDriver *driver, const char *version, GError **error);

/* Returns the owned path of the driver's program, or fails with what to install if that is missing,
 * is too old or does not name its version. */
char *cv_driver_find_program(const CvDriver *driver, const char *directory, GError **error);
