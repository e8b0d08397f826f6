/* The model keys that a coding CLI is given. It inherits none. These calls block. */
#pragma once

#include "harness/launch.h"

/* Gives it the keys of the provider that it calls `provider`, or all known keys for NULL. */
void cv_launch_grant_keys(CvLaunch *launch, const char *provider);

/* The same for the provider of a model that is written as PROVIDER/ID. `model` may be NULL. */
void cv_launch_grant_model_keys(CvLaunch *launch, const char *model);

/* Gives it the keys whose variables are named in `settings`, the text of the user's own settings
 * for that CLI, which may be NULL. */
void cv_launch_grant_named_keys(CvLaunch *launch, const char *settings);

/* The same for the file `name` in `folder`, if there is one. */
void cv_launch_grant_keys_named_in(CvLaunch *launch, const char *folder, const char *name);

/* For when the team file is read: a token that has other uses is a model key if `model`, which is
 * PROVIDER/ID or NULL, needs it. */
void cv_harness_withhold_model_keys(const char *model);
