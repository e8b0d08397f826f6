/* One thing that a harness has said, in no CLI's format. */
#pragma once

#include "base/json.h"
#include "core/usage.h"

/* The comment on each type names the members that it uses. */
typedef enum {
    CV_HARNESS_EVENT_TEXT,      /* text: a piece of a message */
    CV_HARNESS_EVENT_REASONING, /* text */
    CV_HARNESS_EVENT_MESSAGE,   /* text: the pieces since the last message, now whole */
    CV_HARNESS_EVENT_CALL,      /* id, calls: it means to make them */
    CV_HARNESS_EVENT_QUESTION,  /* id, calls, question: it waits to hear whether it may */
    CV_HARNESS_EVENT_DENIAL,    /* id, calls: it refused them itself, by rules that it was given */
    CV_HARNESS_EVENT_RESULT,    /* id, text, is_error */
    CV_HARNESS_EVENT_REQUEST,   /* it asks its model; only from a CLI that shows nothing of an open
                                   reply */
    CV_HARNESS_EVENT_USAGE,     /* meter */
    CV_HARNESS_EVENT_RETRY,     /* text, delay_ms: the pieces since the last message are void */
    CV_HARNESS_EVENT_REMARK,    /* text: for the receipt */
    CV_HARNESS_EVENT_HEARD,     /* its model has the oldest steering message that it did not have */
    CV_HARNESS_EVENT_SAVED,   /* id: the conversation can be resumed, with all that it has heard */
    CV_HARNESS_EVENT_VERDICT, /* is_error, and then text. Nothing but usage follows it */
} CvHarnessEventType;

typedef struct {
    /* Running totals of this process alone, not of earlier turns in a resumed conversation. */
    CvUsage total;
    /* If the CLI names no cost, covey estimates one from the price of this model. */
    bool has_cost;
    const char *provider; /* static or interned; or NULL */
    const char *model;    /* interned by the connection; or NULL */
    CvContext context;    /* zero if this reading does not tell */
} CvMeter;

/* Owns its members. `text` is valid UTF-8 with keys masked. */
typedef struct {
    CvHarnessEventType type;
    char *id;
    char *text;
    json_t *calls; /* see calls.h */
    json_t *question;
    bool is_error;
    uint64_t delay_ms;
    CvMeter meter;
} CvHarnessEvent;

void cv_harness_event_free(CvHarnessEvent *news);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvHarnessEvent, cv_harness_event_free)
