/* Carries a harness's news to its task, in order, and the rules' answers and the task's later
 * messages back. */
#pragma once

#include "harness/connection.h"
#include "runtime/task/task.h"

typedef struct CvRelay CvRelay;

/* Returns an owned relay. `wake` is scheduled when it can go on after a hold-up, and when the
 * task gets a message. */
CvRelay *cv_relay_new(CvTask *task, CvHarnessConnection *connection, CvSoon *wake);

/* Passes on what news there is. Returns false if the rules or the journal hold up the rest. */
bool cv_relay_advance(CvRelay *relay);

/* From now on every question is refused. */
void cv_relay_cancel(CvRelay *relay);

/* The borrowed CV_HARNESS_EVENT_VERDICT, once it has been reached; else NULL. */
const CvHarnessEvent *cv_relay_verdict(const CvRelay *relay);

/* Only after cv_relay_advance has returned true. Records a result for each call still open. */
void cv_relay_free(CvRelay *relay);
