/* The providers that a team file can name. */
#pragma once

#include "model/codec.h"

typedef struct {
    const char *name;
    const CvCodec *codec;           /* NULL for the scripted provider, which makes no request */
    const char *base_url;           /* may hold variables; NULL if the file must give one */
    const char *key_variable;       /* NULL if it needs no key */
    const char *other_key_variable; /* read if the first is not set, or NULL */
    const char *other_name;         /* or NULL */
    const char *url_variable;       /* overrides `base_url`, or NULL */
    const char *header;             /* a header that the provider requires, or NULL */
    const char *auto_model;         /* what `auto` picks, or NULL if it never picks this provider */
    size_t max_parallel;            /* the default for that option, or 0 for no cap */
    CvDialect dialect;
    bool has_responses; /* serves the Responses API, for the models that prefer it */
} CvProvider;

/* The rows are in the order in which `auto` tries them, and end with a zeroed row. */
extern const CvProvider cv_providers[];

/* Returns the model's static provider, or NULL. Reports an unknown name, unless cv_provider_lacking
 * returns that name. */
const CvProvider *cv_provider_resolve(const CvModelConfig *model, CvDiagnostics *diagnostics);

/* The static provider whose service is at that host, or NULL. */
const CvProvider *cv_provider_at(const char *base_url);

/* The name of the model's provider if Docker Agent has it and covey does not, else NULL. */
const char *cv_provider_lacking(const CvModelConfig *model);

/* Adds every variable of the environment that is named like a provider's key, in use or not. */
void cv_providers_add_keys(CvSecrets *secrets);
