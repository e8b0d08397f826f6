/* The models that may answer for an agent, and which of them gets the next try. Does no I/O. */
#pragma once

#include "model/model.h"
#include "model/outage.h"
#include "model/retry.h"

typedef struct CvLineup CvLineup;

typedef enum {
    CV_PURPOSE_TURN,
    CV_PURPOSE_SUMMARY, /* compaction, whose answer is plain text */
} CvPurpose;

/* The tries at one reply. */
typedef struct {
    const CvModel *model; /* borrowed; for the next try */
    CvRetry retry;        /* at that model */
    CvOutageMark mark;    /* likewise */

    /* Only the lineup changes these. */
    CvPurpose purpose;
    guint place;       /* 0 for the agent's own model, and then its fallbacks */
    guint models_left; /* to fall back on */
    int down_place;    /* of the first model that it left for being down, or -1 */
} CvAttempt;

/* Reports the mistakes in the team's `models`, used or not. */
void cv_lineup_check_team(const CvTeam *team, CvDiagnostics *diagnostics);

/* Returns an owned lineup. Returns NULL for an agent that has no model, or, having reported why, if
 * its model is unusable. Needs no environment. `agent` is borrowed as long as the lineup. */
CvLineup *cv_lineup_new(const CvAgentConfig *agent, CvDiagnostics *diagnostics);

/* The same, with `reference` in place of the agent's model. It is borrowed only for the call, and
 * its mistakes are reported at `position`. */
CvLineup *cv_lineup_new_for(const CvAgentConfig *agent, const char *reference, CvPosition position,
                            CvDiagnostics *diagnostics);

/* Reads the environment, and reports a key or a variable that is missing. Call it once, and only if
 * making the lineup reported no error. After an error here, only freeing is valid. */
void cv_lineup_prepare(CvLineup *lineup, CvDiagnostics *diagnostics);

/* The borrowed model that the agent normally uses, as for the size of its window. Of an alloy, it
 * is the one with the smallest window. Only for a prepared lineup. */
const CvModel *cv_lineup_usual(const CvLineup *lineup);

/* Starts at the agent's own model or, during the cooldown after that has failed, at the fallback
 * that took over. Only for a prepared lineup. */
CvAttempt cv_lineup_begin(CvLineup *lineup, CvPurpose purpose);

/* Counts `failure`. Sets the delay before the next try, which may be at another model, or fails
 * with the final error. */
bool cv_lineup_retry(CvLineup *lineup, CvAttempt *attempt, const CvFailure *failure,
                     uint64_t *delay_ms, GError **error);

/* Accepts NULL. */
void cv_lineup_free(CvLineup *lineup);
