/* A model task's conversation, and how much of the context window it takes. */
#pragma once

#include "runtime/agent/model_call.h"

typedef struct {
    CvTask *task;
    GPtrArray *history;
    char *request_context; /* from hooks, for the next request only; or NULL */

    /* These measure the last request with its reply, as the provider counted it. */
    int64_t counted_tokens;
    size_t counted_bytes;

    /* The first count after the last compaction, or -1 until there is one. */
    int64_t compacted_tokens;
} CvConversation;

void cv_conversation_init(CvConversation *conversation, CvTask *task);

/* Takes `message`, and records it. */
void cv_conversation_add(CvConversation *conversation, CvMessage *message);

/* Takes `text`, which starts a turn, and adds it with its images. A bad image fails the task. */
void cv_conversation_add_request(CvConversation *conversation, char *text);

/* Adds a message of covey's own, in the user's role. Takes `text`. */
void cv_conversation_prompt(CvConversation *conversation, char *text);

/* Adds a model's reply, and returns it, borrowed. */
CvMessage *cv_conversation_add_reply(CvConversation *conversation, const CvReply *reply,
                                     const CvModel *model);

/* Restores the token count of a history that was read back from the store. */
void cv_conversation_recount(CvConversation *conversation);

/* Returns an owned draft of the next request, within the agent's history limits. */
CvDraft cv_conversation_draft(const CvConversation *conversation);

/* An estimate of the size of that request. */
int64_t cv_conversation_tokens(const CvConversation *conversation);

void cv_conversation_clear(CvConversation *conversation);
