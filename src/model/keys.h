/* Which variables hold model keys, and so are withheld from children (base/environment.h). */
#pragma once

#include "model/providers.h"

/* Withholds every variable that has no other use than as the key of a model provider. */
void cv_model_keys_withhold_known(void);

/* Withholds the variables from which this model takes its key, even if they have other uses. */
void cv_model_keys_withhold_used(const CvProvider *provider, const CvModelConfig *config);

/* Returns an owned array of the static names of the variables from which a coding CLI may take a
 * key for the provider that it calls `provider`. If `provider` is NULL or unknown, the array has
 * every variable that is only used for a model key. */
GPtrArray *cv_model_keys_of(const char *provider);
