/* The CLIs that a team file can name as a harness. */
#pragma once

#include "harness/driver.h"

/* NULL-terminated. */
extern const CvDriver *const cv_drivers[];

/* Returns the driver that an agent's `harness` mapping names, or NULL. Reports its mistakes. */
const CvDriver *cv_driver_resolve(const CvNode *harness, CvDiagnostics *diagnostics);
