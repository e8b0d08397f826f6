/* Notices a model that makes the same tool calls over and over. */
#pragma once

#include "tools/toolbox.h"

/* Starts zeroed. */
typedef struct {
    uint64_t last_digest;
    int repeats;
} CvLoopGuard;

/* Returns how many replies in a row have now made these very calls. Calls to list, view or wait
 * are invisible: they neither count nor break a run. */
int cv_loop_guard_count(CvLoopGuard *guard, const CvMessage *reply, const CvToolbox *toolbox);
