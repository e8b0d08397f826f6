/* Scripts that opencode loads whatever it is told, and that would act outside every rule. */
#pragma once

#include "harness/driver.h"

/* Fails, naming the file, if the job has rules to keep and such a script is in place. Blocks. */
bool cv_opencode_check_scripts(const CvHarnessJob *job, GError **error);
