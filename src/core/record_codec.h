/* A record's payload and facts as they are stored or sent. Whoever carries them carries its type,
 * number, time, task and agent too. Any thread may use these. */
#pragma once

#include "core/event.h"

/* The one long text that a record may have, borrowed; or NULL. */
const char *cv_record_text(const CvEvent *record);

/* Returns an owned object of all the rest. */
json_t *cv_record_encode(const CvEvent *record);

/* Returns an owned record, or NULL if no type of record is called `type`. `text` may be NULL and
 * must be UTF-8. The strings that a record borrows are interned. */
CvEvent *cv_record_decode(const char *type, json_t *body, const char *text);
