/* A session's state as JSON. docs/sessions.md lists the fields. */
#pragma once

#include "view/session_state.h"

/* Returns an owned object about one task. The object has "output" unless `output` is NULL. */
json_t *cv_session_json_task(const CvSessionState *state, const CvSessionStateEntry *entry,
                             const char *output);

/* Returns an owned object about the session as a whole. */
json_t *cv_session_json_summary(const CvSessionState *state);
