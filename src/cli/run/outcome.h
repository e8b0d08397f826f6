/* Works out a session's outcome from all its records, including those of earlier runs. */
#pragma once

#include "core/event.h"

typedef struct CvOutcome CvOutcome;

/* Returns an owned outcome of a session with no records. */
CvOutcome *cv_outcome_new(void);

void cv_outcome_apply(CvOutcome *outcome, const CvEvent *event);

/* Returns the borrowed result of the root's last turn that ended, or NULL. */
const CvResult *cv_outcome_last_turn(const CvOutcome *outcome);

/* Returns whether that turn ended in an earlier run. */
bool cv_outcome_is_from_earlier_run(const CvOutcome *outcome);

/* Each returns an owned list such as "1 task failed, 2 calls denied", or NULL if all is well. The
 * first counts errors for --fail-on-task-error, and the second counts them for --each. */
char *cv_outcome_task_errors(const CvOutcome *outcome);
char *cv_outcome_line_errors(const CvOutcome *outcome);

void cv_outcome_free(CvOutcome *outcome);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvOutcome, cv_outcome_free)
