/* The flags that a session keeps for the runs that resume it. They are stored as a JSON object from
 * each flag's long name to the array of its values. Paths are made absolute, and the value of a
 * switch is "true" or "false". */
#pragma once

#include "base/json.h"
#include "cli/flags.h"

/* Returns the owned object for this run. */
json_t *cv_kept_flags_save(const CvFlags *flags);

/* Adds what the user changed while the session ran, as if it had been a flag. `setting` is the
 * details of a CV_EVENT_SETTING. */
void cv_kept_flags_add_setting(json_t *saved, const json_t *setting);

/* Takes from `saved` what the command line does not give. Lists are joined, old values first. */
bool cv_kept_flags_inherit(CvFlags *flags, const json_t *saved, GError **error);
