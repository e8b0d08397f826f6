/* The models of a team file, and the references to them. Everything is borrowed from the team. */
#pragma once

#include "config/team.h"

/* One model of one provider. */
typedef struct {
    CvPosition position;     /* of the provider's name */
    const char *provider;    /* as written */
    const char *id;          /* the provider's name for the model */
    const CvNode *entry;     /* in `models`, or NULL */
    const CvNode *endpoint;  /* in `providers`, or NULL */
    const CvNode *endpoints; /* all of `providers`, or NULL */
} CvModelConfig;

/* A list of models, of which the first that has its key is used. Most lists have just one. */
typedef struct {
    CvPosition position;
    GArray *candidates; /* CvModelConfig; empty for `auto`, which the environment decides */
} CvModelChoice;

/* Returns an owned array with a CvModelConfig for each entry of `models` that is one model, used
 * or not. Reports the mistakes in all entries, and in the references that they hold. */
GArray *cv_models_read(const CvTeam *team, CvDiagnostics *diagnostics);

/* Returns an owned array with a CvModelChoice for each member of the alloy that `reference` names,
 * so most often just one. A member that is bad is reported and left out. */
GArray *cv_models_resolve(const CvTeam *team, const char *reference, CvPosition position,
                          CvDiagnostics *diagnostics);

/* Describes a model that has no entry in `models`. The strings must outlive the result. */
CvModelConfig cv_models_inline(const CvTeam *team, const char *provider, const char *id,
                               CvPosition position);

/* Returns the value of `key` in the model's entry, or else in its provider's, or else NULL. */
const CvNode *cv_model_setting(const CvModelConfig *model, const char *key);

/* Like cv_model_setting, but for a key inside `provider_opts`. */
const CvNode *cv_model_option(const CvModelConfig *model, const char *key);

/* The tokens of `task_budget` in either of its forms, or 0. */
int64_t cv_model_task_budget(const CvModelConfig *model);
