/* Rebuilds a model task's conversation from the store, after it had left memory. */
#pragma once

#include "runtime/agent/conversation.h"
#include "runtime/agent/tool_batch.h"

/* A reply whose calls were not all answered when its process died. Starts zeroed. */
typedef struct {
    CvMessage *reply;      /* the last in the history, or NULL if there is no such reply */
    CvRecordedCall *calls; /* one for each of its calls */
} CvUnfinishedReply;

/* Fills in an empty conversation and, for a turn that is resumed, `unfinished`. Cancelling has no
 * effect. */
CvOp *cv_history_loader_start(CvConversation *conversation, CvTurnKind kind,
                              CvUnfinishedReply *unfinished, CvDoneFn done, void *user);

void cv_unfinished_reply_clear(CvUnfinishedReply *unfinished);
