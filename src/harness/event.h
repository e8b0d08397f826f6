/* An event from a harness, in a form that is common to all CLIs. */
#pragma once

#include "base/json.h"
#include "core/usage.h"

/* The comment on each type names the members that it uses. */
typedef enum {
    CV_HARNESS_EVENT_TEXT,       /* text: a piece of a message */
    CV_HARNESS_EVENT_REASONING,  /* text */
    CV_HARNESS_EVENT_MESSAGE,    /* text: the pieces since the last message, now whole */
    CV_HARNESS_EVENT_CALL,       /* id, calls: the CLI intends to make them */
    CV_HARNESS_EVENT_QUESTION,   /* id, calls, question: the CLI waits for approval */
    CV_HARNESS_EVENT_DENIAL,     /* id, calls: the CLI refused them by its own rules */
    CV_HARNESS_EVENT_RESULT,     /* id, text, is_error */
    CV_HARNESS_EVENT_REQUEST,    /* a request was sent; only from a CLI that does not stream */
    CV_HARNESS_EVENT_USAGE,      /* meter */
    CV_HARNESS_EVENT_RETRY,      /* text, delay_ms: discard the unfinished message */
    CV_HARNESS_EVENT_REMARK,     /* text: for the receipt */
    CV_HARNESS_EVENT_HEARD,      /* the model has seen the oldest pending steering message */
    CV_HARNESS_EVENT_SAVED,      /* id: the conversation so far can be resumed */
    CV_HARNESS_EVENT_TURN_ENDED, /* is_error, and if so text. Only usage follows it */
} CvHarnessEventType;

typedef struct {
    /* These totals cover this process alone, not earlier turns of a resumed conversation. */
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

void cv_harness_event_free(CvHarnessEvent *event);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvHarnessEvent, cv_harness_event_free)
