/* What Claude Code has used so far. The cost is an estimate until its result. Does no I/O. */
#pragma once

#include "harness/connection.h"

typedef struct {
    CvHarnessConnection *connection;
    CvMeter meter;   /* as last reported for the main conversation */
    CvUsage settled; /* every request but the main conversation's latest */
    CvUsage request; /* the main conversation's latest request */
    CvUsage results; /* the sum of its results so far */
    int64_t fresh_input_tokens;
    GHashTable *counted; /* the IDs of replies */
    bool is_subscription;
} CvClaudeMeter;

/* Each reading goes to `connection`, which is borrowed. */
void cv_claude_meter_init(CvClaudeMeter *meter, CvHarnessConnection *connection);

/* Counts a reply of the API with the usage that it starts with, unless it is counted already.
 * Returns whether it was new. `is_main` is false for a sub-agent's. */
bool cv_claude_meter_reply(CvClaudeMeter *meter, const json_t *message, bool is_main);

/* Updates the counts of the main conversation's latest reply. */
void cv_claude_meter_update(CvClaudeMeter *meter, const json_t *usage);

/* Takes the totals and the cost from a "result" event, unless they fall short of those counted. */
void cv_claude_meter_result(CvClaudeMeter *meter, const json_t *result);

void cv_claude_meter_clear(CvClaudeMeter *meter);
