/* This part of `covey doctor` asks local model servers whether they can serve the team. */
#pragma once

#include "cli/setup/setup.h"

/* Prints what it finds, and returns whether nothing is wrong. `setup` was prepared with no error.
 */
bool cv_doctor_ask_models(const CvSetup *setup);
