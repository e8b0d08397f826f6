/* Carries a harness's events to its task, in order, and approvals and later messages back. */
#pragma once

#include "harness/connection.h"
#include "runtime/task/task.h"

typedef struct CvRelay CvRelay;

/* Returns an owned relay. `wake` is scheduled when it can go on after a hold-up, and when the
 * task gets a message. */
CvRelay *cv_relay_new(CvTask *task, CvHarnessConnection *connection, CvSoon *wake);

/* Passes on the pending events. Returns false if the rules or the journal hold up the rest. */
bool cv_relay_advance(CvRelay *relay);

/* From now on every question is refused. */
void cv_relay_cancel(CvRelay *relay);

/* Returns the borrowed event that ended the turn, or NULL if the turn has not ended. */
const CvHarnessEvent *cv_relay_turn_end(const CvRelay *relay);

/* cv_relay_advance must have returned true. Records a result for each call still open. */
void cv_relay_free(CvRelay *relay);
