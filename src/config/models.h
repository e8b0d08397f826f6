/* The models of a team file, and the references to them. All is borrowed from the team. */
#pragma once

#include "config/team.h"

/* Where a model reference leads. */
typedef struct {
    CvPosition position;     /* of the provider's name */
    const char *provider;    /* as written */
    const char *id;          /* the provider's name for the model */
    const CvNode *entry;     /* in `models`, or NULL */
    const CvNode *endpoint;  /* in `providers`, or NULL */
    const CvNode *endpoints; /* all of `providers`, or NULL */
} CvModelConfig;

/* Returns an owned array with a CvModelConfig for each sound entry of `models`, used or not, and
 * reports the others. */
GArray *cv_models_read(const CvTeam *team, CvDiagnostics *diagnostics);

/* The result has no provider if the reference is bad. */
CvModelConfig cv_models_resolve(const CvTeam *team, const char *reference, CvPosition position,
                                CvDiagnostics *diagnostics);

/* A key of the model's entry, else of its provider's, else NULL. */
const CvNode *cv_model_setting(const CvModelConfig *model, const char *key);

/* The same for a key inside `provider_opts`. */
const CvNode *cv_model_option(const CvModelConfig *model, const char *key);
