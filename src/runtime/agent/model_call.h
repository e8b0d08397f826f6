/* Gets one reply from a task's model: waits for budget, a slot, the endpoint's limiter and the
 * journal, asks, tries again if that may help, and bills the task. */
#pragma once

#include "runtime/task/task.h"

/* A prompt that owns its parts. */
typedef struct {
    CvPrompt prompt;
    char *system;
    GPtrArray *history;
} CvDraft;

void cv_draft_clear(CvDraft *draft);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvDraft, cv_draft_clear)

typedef struct {
    /* Optional. Runs when a try has its slot, the last moment to add to the conversation. */
    CvCallback on_slot;

    /* Returns an owned draft. It may be asked several times for each try. */
    CvDraft (*make_draft)(void *user);

    /* `reply` is whole, and borrowed for the call. */
    void (*on_reply)(const CvReply *reply, const CvModel *model, void *user);

    /* The error is CV_ERROR_OVERFLOW if the prompt did not fit. */
    CvDoneFn done;
} CvModelCallHandler;

/* Only the text of a turn is shown as it arrives. `handler` is borrowed until `done`.
 * After a cancel no reply is passed on, but a request that was sent is still billed. */
CvOp *cv_model_call_start(CvTask *task, CvPurpose purpose, const CvModelCallHandler *handler,
                          void *user);
