/* The model keys that a coding CLI is given. It inherits none. These calls block. */
#pragma once

#include "harness/launch.h"

/* Gives the CLI the keys of the provider that it calls `provider`, or all known keys for NULL. */
void cv_launch_grant_keys(CvLaunch *launch, const char *provider);

/* Gives the CLI the keys for a model that is written as PROVIDER/ID. `model` may be NULL. */
void cv_launch_grant_model_keys(CvLaunch *launch, const char *model);

/* Gives the CLI the keys whose variables are named in `settings`, the text of the user's own
 * settings for that CLI, which may be NULL. */
void cv_launch_grant_named_keys(CvLaunch *launch, const char *settings);

/* Does the same for the settings in the file `name` in `folder`, if it exists. */
void cv_launch_grant_keys_named_in(CvLaunch *launch, const char *folder, const char *name);

/* Call this when the team file is read. A token that has other uses counts as a model key if
 * `model`, which is PROVIDER/ID or NULL, needs it. */
void cv_harness_withhold_model_keys(const char *model);
