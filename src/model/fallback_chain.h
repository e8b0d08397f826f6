/* The models that may answer for an agent, and which of them gets the next try. Does no I/O. */
#pragma once

#include "model/model.h"
#include "model/outage.h"
#include "model/retry.h"

typedef struct CvFallbackChain CvFallbackChain;

typedef enum {
    CV_PURPOSE_TURN,
    CV_PURPOSE_SUMMARY, /* compaction, whose answer is plain text */
} CvPurpose;

/* The tries at one reply. */
typedef struct {
    const CvModel *model; /* borrowed; for the next try */
    CvRetry retry;        /* the tries at that model */
    CvOutageMark mark;    /* the last failure at that model */

    /* Only the fallback chain changes these. */
    CvPurpose purpose;
    guint place;       /* 0 for the agent's own model, and then its fallbacks */
    guint models_left; /* how many fallbacks remain */
    int down_place;    /* of the first model that was left because it was down, or -1 */
} CvAttempt;

/* Reports the mistakes in the team's `models`, used or not. */
void cv_fallback_chain_check_team(const CvTeam *team, CvDiagnostics *diagnostics);

/* Returns an owned chain. Returns NULL if the agent has no model, or, having reported why, if its
 * model is unusable. Needs no environment. `agent` must outlive the chain. */
CvFallbackChain *cv_fallback_chain_new(const CvAgentConfig *agent, CvDiagnostics *diagnostics);

/* Does the same with `reference` in place of the agent's model. `reference` is borrowed only for
 * the call, and its mistakes are reported at `position`. */
CvFallbackChain *cv_fallback_chain_new_for(const CvAgentConfig *agent, const char *reference,
                                           CvPosition position, CvDiagnostics *diagnostics);

/* Reads the environment, and reports a key or a variable that is missing. Call it once, and only if
 * making the chain reported no error. After an error here, only freeing is valid. */
void cv_fallback_chain_prepare(CvFallbackChain *fallback_chain, CvDiagnostics *diagnostics);

/* Returns the borrowed model that the agent normally uses. Of an alloy, that is the member with the
 * smallest window. The chain must be prepared. */
const CvModel *cv_fallback_chain_usual(const CvFallbackChain *fallback_chain);

/* Starts an attempt at the agent's own model or, during the cooldown after that has failed, at the
 * fallback that took over. The chain must be prepared. */
CvAttempt cv_fallback_chain_begin(CvFallbackChain *fallback_chain, CvPurpose purpose);

/* Counts `failure`. Sets the delay before the next try, which may be at another model, or fails
 * with the final error. */
bool cv_fallback_chain_retry(CvFallbackChain *fallback_chain, CvAttempt *attempt,
                             const CvFailure *failure, uint64_t *delay_ms, GError **error);

/* Accepts NULL. */
void cv_fallback_chain_free(CvFallbackChain *fallback_chain);
