/* The results of many tasks at once, as wait and notices give them.
 *
 * Outputs share the viewer's room: short outputs stay whole and long outputs are cut to the same
 * length. JSON keeps a task's words from passing for covey's or the user's. */
#pragma once

#include "runtime/task/task.h"

/* Adds "tasks" to `report` and returns it as owned text. If room is short it omits receipts that
 * show only tokens, and if not even the IDs fit it gives counts. `ids` holds strings; an ID that is
 * not a descendant's shows as not_found. Tasks that have ended count as reported. */
char *cv_report_results(CvTask *viewer, json_t *report, const GPtrArray *ids);

/* Returns the owned notice of the children that have ended and are not yet reported, and marks them
 * as reported. Returns NULL if there are none. */
char *cv_report_notice(CvTask *parent);
