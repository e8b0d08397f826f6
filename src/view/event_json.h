/* Writes events as lines of JSON, with Docker Agent's type names and fields. docs/command-line.md
 * lists them. */
#pragma once

#include "core/event.h"

/* Appends the event's line, after a line for its error or its summary if it has either. An event
 * that is only for resuming or for the terminal UI has no line. */
void cv_event_append_json(GString *out, const CvEvent *event);

/* Appends an error or a warning from before there was a session. */
void cv_startup_problem_append_json(GString *out, bool is_error, const char *message);

/* Returns an owned object with the fields of task_finished. */
json_t *cv_result_fields(const CvResult *result);

/* Returns an owned object with "usage" and the cost, as session_finished has them. */
json_t *cv_usage_fields(const CvUsage *usage);
