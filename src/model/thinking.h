/* The key `thinking_budget`, which each API takes in a form of its own. */
#pragma once

#include "config/node.h"

typedef enum {
    CV_EFFORT_UNSET,
    CV_EFFORT_ADAPTIVE, /* the model thinks as much as it sees fit */
    CV_EFFORT_NONE,     /* the rest rise in order */
    CV_EFFORT_MINIMAL,
    CV_EFFORT_LOW,
    CV_EFFORT_MEDIUM,
    CV_EFFORT_HIGH,
    CV_EFFORT_XHIGH,
    CV_EFFORT_MAX,
} CvEffort;

/* Both the level and the token count are set, whichever the file gave. */
typedef struct {
    CvEffort effort;
    int64_t tokens;
    bool is_in_tokens;
} CvThinking;

/* `node` may be NULL. Reports a value that is neither a level nor a number of tokens. */
CvThinking cv_thinking_read(const CvNode *node, CvDiagnostics *diagnostics);

/* The static name of a level, in small letters, or NULL for CV_EFFORT_UNSET. */
const char *cv_effort_name(CvEffort effort);
