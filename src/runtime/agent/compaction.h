/* Makes room in a conversation by having its older messages summarised. */
#pragma once

#include "runtime/agent/conversation.h"

typedef enum {
    CV_COMPACT_THRESHOLD, /* only if the next request would come near the window */
    CV_COMPACT_OVERFLOW,
    CV_COMPACT_MANUAL,
} CvCompactReason;

/* Returns NULL, and never calls `done`, if compaction is off, is not due or cannot shorten
 * anything. If it fails, the history is as it was; that is an error except at the threshold, where
 * the next request may fit anyway. */
CvOp *cv_compaction_start(CvConversation *conversation, CvCompactReason reason, CvDoneFn done,
                          void *user);
