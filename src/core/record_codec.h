/* Converts a record's payload and resume data to and from the form that is stored or sent. The
 * caller carries the record's type, number, time, task and agent. Any thread may use these. */
#pragma once

#include "core/event.h"

/* Returns the one long text of a record, borrowed, or NULL if it has none. */
const char *cv_record_text(const CvEvent *record);

/* Returns an owned object that holds everything but that text. */
json_t *cv_record_encode(const CvEvent *record);

/* Returns an owned record, or NULL if no type of record is called `type`. `text` may be NULL and
 * must be UTF-8. The strings that a record borrows are interned. */
CvEvent *cv_record_decode(const char *type, json_t *body, const char *text);
