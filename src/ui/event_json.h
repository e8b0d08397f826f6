/* Events as lines of JSON, with Docker Agent's type names and fields. docs/command-line.md lists
 * them. */
#pragma once

#include "core/event.h"

/* Appends the event's line, after a line for its error if it has one. */
void cv_event_append_json(GString *out, const CvEvent *event);

/* Appends an error or a warning from before there was a session. */
void cv_startup_problem_append_json(GString *out, bool is_error, const char *message);

/* Returns an owned object with the fields of task_finished. */
json_t *cv_result_fields(const CvResult *result);

/* Returns an owned time in UTC, as RFC 3339 writes it. */
char *cv_format_timestamp(int64_t time_us);
