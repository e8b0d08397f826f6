/* Why a model request failed, and whether another try could help. Does no I/O. */
#pragma once

#include "base/json.h"

typedef enum {
    CV_FAILURE_NONE,
    CV_FAILURE_FINAL, /* another try at this model would fail too */
    CV_FAILURE_TRANSIENT,
    CV_FAILURE_RATE_LIMIT,
    CV_FAILURE_OVERFLOW, /* the prompt does not fit the window; final unless it is shortened */
} CvFailureKind;

/* The likely cause of a failure, for the few cases in which it changes what is done next. */
typedef enum {
    CV_CAUSE_OTHER,
    CV_CAUSE_UNREACHABLE,   /* no connection was made */
    CV_CAUSE_UNAVAILABLE,   /* the server or its gateway is down for everyone */
    CV_CAUSE_SERVER_ERROR,  /* any other 5xx, which may affect only this request */
    CV_CAUSE_SHARED_WINDOW, /* the server's requests together do not fit its one window */
    CV_CAUSE_BAD_REQUEST,
    CV_CAUSE_BAD_REPLY, /* the provider threw away what the model wrote */
    CV_CAUSE_QUIRK,     /* the retry adapts to a quirk, so this failure does not count as a try */
} CvFailureCause;

/* A zeroed value means no failure. */
typedef struct {
    CvFailureKind kind;
    char *message;          /* owned */
    int64_t retry_after_ms; /* what the server asked for, or -1 */
    bool is_overload;       /* transient, because the server is overloaded */
    CvFailureCause cause;
    bool is_unbilled; /* never sent, or refused; output that came first is still billed */
} CvFailure;

/* Returns the borrowed member "error" of a body or an event, or NULL if it is missing or null. The
 * Responses API has a null "error" in every successful response. */
const json_t *cv_failure_find_error(const json_t *body);

/* Each setter leaves an earlier failure as it is: the first cause is the true one. */
void cv_failure_set(CvFailure *failure, CvFailureKind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Sets it from a provider's error object, bare or as the member "error" of `body`. `status` is the
 * HTTP status, or 0 inside a stream. */
void cv_failure_set_from_json(CvFailure *failure, int status, const json_t *body);

/* Sets it from a response that is not an event stream: JSON, HTML, plain text or nothing. */
void cv_failure_set_from_body(CvFailure *failure, int status, const char *body, size_t length);

/* Adds `id` to the message, unless there is no failure, or `id` is NULL or already there. */
void cv_failure_add_request_id(CvFailure *failure, const char *id);

/* Reads the headers retry-after-ms and Retry-After, either of which may be NULL, as milliseconds.
 * Returns -1 if neither is usable. */
int64_t cv_failure_parse_retry_after(const char *milliseconds, const char *seconds_or_date);

/* Reclassifies a refusal with unknown wording as an overflow, if the prompt's size explains it.
 * `prompt_tokens` is an estimate, and `window_tokens` is 0 if unknown. */
void cv_failure_weigh_size(CvFailure *failure, int64_t prompt_tokens, int64_t window_tokens);

/* Whether the server wants fewer requests. */
bool cv_failure_is_refusal(const CvFailure *failure);

/* Leaves it zeroed. */
void cv_failure_clear(CvFailure *failure);
