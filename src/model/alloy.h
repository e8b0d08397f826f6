/* The models that one reference stands for: most often one, and several for "a,b". Each member
 * may be a choice that the environment settles, as `auto` and `first_available` are. */
#pragma once

#include "model/model.h"

typedef struct CvAlloy CvAlloy;

typedef struct {
    const CvAgentConfig *agent;
    const CvNode *output; /* as for cv_model_new */
    bool is_optional;     /* the agent can run without it */
} CvAlloyUse;

/* Returns an owned alloy, or reports why there is none. Needs no environment. */
CvAlloy *cv_alloy_new(const char *reference, CvPosition position, CvAlloyUse use,
                      CvDiagnostics *diagnostics);

/* Chooses and prepares a model for each member. If a key is missing, returns false and reports an
 * error, or only a warning if the alloy is optional. */
bool cv_alloy_prepare(CvAlloy *alloy, CvDiagnostics *diagnostics);

/* These return a member's borrowed model: one at random, and the one with the smallest known
 * window. The alloy must be prepared. */
const CvModel *cv_alloy_pick(const CvAlloy *alloy);
const CvModel *cv_alloy_smallest(const CvAlloy *alloy);

/* Accepts NULL. */
void cv_alloy_free(CvAlloy *alloy);
