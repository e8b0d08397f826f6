/* Which messages a compaction keeps, and which it has summarised. Does no I/O. */
#pragma once

#include "core/message.h"

typedef struct {
    GPtrArray *pinned; /* from the user: what was asked for, word for word */
    GPtrArray *older;  /* all that comes before the tail, the pinned messages too */
    GPtrArray *tail;   /* the latest messages, with long results cut */
    bool has_cut;      /* some result in the tail was cut */
} CvCompactionPlan;

/* Returns an owned plan for a history, not empty, that must fit in `room` bytes. It keeps about a
 * third of that, and a reply stays with its results. */
CvCompactionPlan cv_compaction_plan(const GPtrArray *history, size_t room);

bool cv_compaction_plan_needs_summary(const CvCompactionPlan *plan);

/* Returns the older messages as owned text of at most `limit` bytes. The longest are cut first. */
char *cv_compaction_plan_render(const CvCompactionPlan *plan, size_t limit);

/* Returns the owned new history. `summary` is NULL if none was needed. */
GPtrArray *cv_compaction_plan_apply(const CvCompactionPlan *plan, const char *summary);

void cv_compaction_plan_clear(CvCompactionPlan *plan);
