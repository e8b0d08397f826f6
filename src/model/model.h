/* A model that an agent can call: its endpoint, key, price and window. */
#pragma once

#include "model/endpoint.h"
#include "model/prices.h"
#include "model/script.h"

typedef struct CvBills CvBills;
typedef struct CvWindowProbe CvWindowProbe;

typedef struct {
    const CvProvider *provider;
    CvModelConfig config;
    CvRequestSettings settings;
    CvScript *script; /* of a scripted model */

    /* The rest is set by cv_model_prepare. */
    char *label; /* "openai/gpt-6.2-sol" */
    char *id;
    const CvCodec *codec; /* NULL for a scripted model, which has no endpoint either */
    CvModelEndpoint endpoint;
    json_t *fixed_without_schema; /* in place of `settings.fixed`, if that has an output schema */
    bool has_answered;            /* in the API that it is asked through now */
    unsigned revision;     /* how often its codec, URL or settings have changed: see adaptation.h */
    CvWindowProbe *survey; /* of a local server, or NULL */
    size_t max_parallel;   /* 0 if the file sets none */
    bool is_priced;
    CvPrice price;
    CvBills *bills;         /* those so far, if `price` is only assumed; else NULL. See billing.h */
    int64_t context_tokens; /* 0 if unknown; a local server's may be learnt with a request */
    double compaction_threshold; /* a share of the window, which beats the agent's; 0 if unset */
} CvModel;

/* Returns an owned model. Returns NULL if its provider is unknown or has no base URL, which is
 * reported, or is one that covey lacks, which is not. Needs no environment. `output` is the
 * `structured_output` to have the API enforce, or NULL. It and all that `config` points to are
 * borrowed as long as the model. */
CvModel *cv_model_new(const CvModelConfig *config, const CvAgentConfig *agent, const CvNode *output,
                      CvDiagnostics *diagnostics);

/* Reads the environment, and reports a key or a variable that is missing. Call it once. */
void cv_model_prepare(CvModel *model, CvDiagnostics *diagnostics);

/* Accepts NULL. */
void cv_model_free(CvModel *model);
