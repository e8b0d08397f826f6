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
    json_t *fixed_without_schema; /* replaces `settings.fixed` to drop its output schema */
    bool has_answered;            /* through its current API */
    unsigned revision; /* how often its codec, URL or settings have changed: see adaptation.h */
    CvWindowProbe *window_probe; /* of a local server, or NULL */
    size_t max_parallel;         /* 0 if the file sets none */
    bool is_priced;
    CvPrice price;
    CvBills *bills;              /* if `price` is only assumed, else NULL; see billing.h */
    int64_t context_tokens;      /* 0 if unknown; a local server's may be learnt with a request */
    double compaction_threshold; /* a share of the window, overriding the agent's; 0 if unset */
} CvModel;

/* Returns an owned model, and needs no environment. Returns NULL, with a report, if the provider is
 * unknown or has no base URL, and without one if covey lacks the provider. `output` is the
 * `structured_output` for the API to enforce, or NULL. It and everything that `config` points to
 * must outlive the model. */
CvModel *cv_model_new(const CvModelConfig *config, const CvAgentConfig *agent, const CvNode *output,
                      CvDiagnostics *diagnostics);

/* Reads the environment, and reports a key or a variable that is missing. Call it once. */
void cv_model_prepare(CvModel *model, CvDiagnostics *diagnostics);

/* Accepts NULL. */
void cv_model_free(CvModel *model);
