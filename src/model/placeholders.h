/* The {{...}} in a script's steps, which quote the conversation so far. */
#pragma once

#include "base/json.h"
#include "core/message.h"

/* Returns an owned copy of `step` with the placeholders in its strings filled in, or fails on one
 * that leads nowhere. `turn` holds the `count` messages from the user's last one on. */
json_t *cv_placeholders_fill(json_t *step, CvMessage *const *turn, size_t count, GError **error);
