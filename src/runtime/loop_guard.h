/* Notices a model that makes the same tool calls over and over. */
#pragma once

#include "tools/toolbox.h"

/* Starts zeroed. */
typedef struct {
    uint64_t last_digest;
    int repeats;
} CvLoopGuard;

typedef struct {
    int count; /* of the replies in a row that have now made these very calls */
    const char
        *tool; /* of the first of those calls, borrowed from the reply; NULL if it has none */
} CvRepetition;

/* Calls to list, view or wait are invisible: they neither count nor break a run. */
CvRepetition cv_loop_guard_count(CvLoopGuard *guard, const CvMessage *reply,
                                 const CvToolbox *toolbox);
