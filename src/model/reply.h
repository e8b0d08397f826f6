/* A model's reply, put together piece by piece by a codec. Does no I/O.
 *
 * This is where a model's words enter covey: NUL becomes U+FFFD here, and keys are masked. */
#pragma once

#include "base/secrets.h"
#include "core/message.h"
#include "core/usage.h"
#include "model/failure.h"
#include "model/rate_headers.h"
#include "model/think_tags.h"

typedef enum {
    CV_STOP_NONE, /* not yet given */
    CV_STOP_END,
    CV_STOP_LENGTH,   /* cut off by the output cap or the window */
    CV_STOP_REJECTED, /* refused or filtered */
} CvStop;

typedef enum {
    CV_CHANNEL_TEXT,
    CV_CHANNEL_REASONING,
} CvChannel;

/* `text` is valid UTF-8, not empty and borrowed for the call. */
typedef void (*CvDeltaFn)(CvChannel channel, const char *text, size_t length, void *user);

typedef struct {
    char *id; /* owned, and NULL until given, like `name` */
    char *name;
    GString *arguments;
    size_t *reply_bytes; /* its reply's `bytes`, which a codec lowers if it discards arguments */
} CvPartialCall;

typedef struct {
    /* The code that reads the response fills in these members. */
    CvStop stop;
    char *stop_reason; /* the provider's own word; owned */
    CvUsage usage;
    bool has_cost;        /* the provider sent a cost, which is in `usage` */
    bool has_stale_count; /* more output has come since the token count last changed */
    bool is_closed;       /* the stream's end marker arrived */
    CvFailure failure;
    json_t *provider_state; /* owned, or NULL */
    char *warning;          /* for the user; owned, or NULL */

    CvAllowance allowances[CV_ALLOWANCE_COUNT]; /* from the response's headers */

    /* Changed only by the functions below. */
    GString *text;                           /* as far as it has been reported */
    GString *held[CV_CHANNEL_REASONING + 1]; /* not yet reported */
    GPtrArray *calls;                        /* CvPartialCall */
    size_t bytes;                            /* of all the text, reasoning and arguments added */
    CvThinkTags think_tags;
    const CvSecrets *secrets;
    CvDeltaFn on_delta;
    void *user;
} CvReply;

/* `secrets` and `user` are borrowed until the reply is cleared. */
void cv_reply_init(CvReply *reply, const CvSecrets *secrets, CvDeltaFn on_delta, void *user);

/* Adds a JSON string to a channel, and ignores any other value. Reasoning between tags at the start
 * of the text goes to the reasoning channel. */
void cv_reply_add_text(CvReply *reply, CvChannel channel, const json_t *piece);

/* Reports the text added since the last call, as one delta for each channel. Holds back any
 * trailing text that might be the start of a key. */
void cv_reply_report(CvReply *reply);

/* Returns a borrowed, empty call at the end of the reply. */
CvPartialCall *cv_reply_add_call(CvReply *reply);

/* Adds a JSON string to the call's arguments, or the text of an object that is not empty. */
void cv_partial_call_add_arguments(CvPartialCall *call, const json_t *piece);

/* Replaces an earlier stop. Does nothing if `reason` is NULL or "". */
void cv_reply_set_stop(CvReply *reply, CvStop stop, const char *reason);

/* Fails with an error that the provider sent inside its stream. */
void cv_reply_fail(CvReply *reply, const json_t *event);

/* Also reports what was held back as the possible start of a key. Call when the stream has ended,
 * however it ended. */
void cv_reply_flush(CvReply *reply);

/* Returns the owned message. Each call gets a name, and an ID that no other call in it has. */
CvMessage *cv_reply_to_message(const CvReply *reply);

void cv_reply_clear(CvReply *reply);
