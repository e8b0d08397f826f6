/* The providers that a team file can name. */
#pragma once

#include "model/codec.h"

typedef struct {
    const char *name;
    const CvCodec *codec; /* NULL for the scripted provider, which makes no request */
    const char *base_url;
    const char *url_variable; /* overrides `base_url`, or NULL */
    const char *key_variable; /* NULL if it needs no key */
} CvProvider;

/* Ends with a zeroed row. */
extern const CvProvider cv_providers[];

/* Returns the static provider that the model leads to, or reports why there is none. A provider
 * that Docker Agent has and covey lacks is reported only if `is_used`. */
const CvProvider *cv_provider_resolve(const CvModelConfig *model, bool is_used,
                                      CvDiagnostics *diagnostics);

/* Adds every variable of the environment that is named like a provider's key, in use or not. */
void cv_providers_add_keys(CvSecrets *secrets);
