/* Tokens and what they cost. */
#pragma once

#include "base/json.h"

typedef struct {
    int64_t input_tokens; /* the whole prompt, the two cache counts included */
    int64_t cache_read_tokens;
    int64_t cache_write_tokens;
    int64_t output_tokens;
    double cost; /* USD, of the parts that have a price */
    /* These are counts, not flags, so that a later figure can replace an earlier one in a sum. */
    int unpriced;  /* the parts with no price, which make `cost` only a lower bound */
    int uncounted; /* the requests whose tokens are an estimate, as no count came */
    int unmetered; /* the requests that were lost with a process; most are `uncounted` too */
    int estimated; /* the parts whose cost is not what anyone was billed */
} CvUsage;

/* How full a model's window is. */
typedef struct {
    int64_t tokens; /* the last request's whole input and output */
    int64_t limit;  /* 0 if unknown */
} CvContext;

/* Returns an owned "12%", or "?" if the window is unknown. */
char *cv_context_format(CvContext context);

void cv_usage_add(CvUsage *total, const CvUsage *part);

CvUsage cv_usage_difference(const CvUsage *later, const CvUsage *earlier);

/* Input and output together. */
int64_t cv_usage_tokens(const CvUsage *usage);

/* Sets "cost" in `object`: a number, or null if any part is unpriced. Sets "cost_estimated" only
 * if it is true. */
void cv_usage_put_cost(const CvUsage *usage, json_t *object);

/* Returns an owned object of the four token counts, with "estimated_requests" and
 * "unmetered_requests" if there are any. */
json_t *cv_usage_tokens_json(const CvUsage *usage);

/* Whether a part has no price, or was lost with no estimate, so that `cost` is a lower bound. */
bool cv_usage_has_unknown_cost(const CvUsage *usage);

/* Returns the prefix for a token count: "~" if it is an estimate, or else "". */
const char *cv_usage_tokens_mark(const CvUsage *usage);

/* Returns an owned "$0.0123", "?" if nothing has a price, or "$0.0123 + ?" if a part has none.
 * An estimate starts with "~". */
char *cv_usage_format_cost(const CvUsage *usage);

/* The ceilings of a budget. A member that is 0 sets no limit. */
typedef struct {
    double cost; /* USD */
    double tokens;
    uint64_t time_ms;
    bool allows_unpriced; /* `cost` limits models that have a price, and `tokens` the rest */
} CvLimits;

/* These convert to and from the stored form. The encoder's result is owned. Any value decodes. */
json_t *cv_limits_encode(CvLimits limits);
CvLimits cv_limits_decode(const json_t *fields);

bool cv_limits_are_set(CvLimits limits);
