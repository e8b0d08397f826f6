/* What a response says is left of the provider's rate limits. Does no I/O. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "core/usage.h"

typedef enum {
    CV_ALLOWANCE_REQUESTS,
    CV_ALLOWANCE_TOKENS,
    CV_ALLOWANCE_INPUT_TOKENS,
    CV_ALLOWANCE_OUTPUT_TOKENS,
    CV_ALLOWANCE_COUNT,
} CvAllowanceKind;

typedef struct {
    int64_t left;
    int64_t reset_us; /* on the monotonic clock; 0 if the response did not say */
} CvAllowance;

/* Returns the borrowed value of a header, or NULL. */
typedef const char *(*CvHeaderFn)(const char *name, void *user);

/* Reads OpenAI's and Anthropic's headers as they arrive, and leaves out an allowance that makes no
 * sense. No reset is put more than a minute away. */
void cv_allowances_read(CvAllowance allowances[CV_ALLOWANCE_COUNT], CvHeaderFn header, void *user);

/* How many more requests that each take `usage` the allowance has room for. */
int64_t cv_allowance_requests_left(const CvAllowance *allowance, CvAllowanceKind kind,
                                   const CvUsage *usage);
