/* A model that an agent can call: its endpoint, key, price and window. */
#pragma once

#include "model/prices.h"
#include "model/providers.h"
#include "model/script.h"

typedef struct {
    const CvProvider *provider;
    CvRequestSettings settings;
    CvScript *script; /* of a scripted model */

    /* The rest is set by cv_model_prepare. */
    char *label; /* "openai/gpt-4o" */
    char *id;
    char *url;
    GPtrArray *headers;       /* NULL-terminated; holds the key */
    const char *key_variable; /* where the key comes from, or NULL if none is wanted */
    bool has_key;
    bool is_priced;
    CvPrice price;
    int64_t context_tokens;      /* 0 if unknown; a local server's may be learnt with a request */
    double compaction_threshold; /* a share of the window, which beats the agent's; 0 if unset */
} CvModel;

/* Returns an owned model for the agent, or reports why there is none. Needs no environment.
 * Both are borrowed as long as the model. */
CvModel *cv_model_new(const CvModelConfig *config, const CvAgentConfig *agent,
                      CvDiagnostics *diagnostics);

/* Reads the environment, and reports a key or a variable that is missing. */
void cv_model_prepare(CvModel *model, CvDiagnostics *diagnostics);

/* Sets the cost of one request's usage. */
void cv_model_set_cost(const CvModel *model, CvUsage *usage);

/* Accepts NULL. */
void cv_model_free(CvModel *model);
