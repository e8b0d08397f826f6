/* Scripts that opencode loads whatever it is told, and that would act outside every rule. */
#pragma once

#include "harness/driver.h"

/* Fails, naming the file, if the job has rules to keep and such a script is in place. Blocks. */
bool cv_opencode_check_scripts(const CvHarnessJob *job, GError **error);

/* Adds to the patterns of the `edit` permission so that such a job cannot write one either. */
void cv_opencode_forbid_new_scripts(const CvHarnessJob *job, json_t *patterns);
