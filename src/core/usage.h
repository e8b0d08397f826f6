/* Tokens and what they cost. */
#pragma once

#include "base/json.h"

typedef struct {
    int64_t input_tokens; /* the whole prompt, the two cache counts included */
    int64_t cache_read_tokens;
    int64_t cache_write_tokens;
    int64_t output_tokens;
    double cost;   /* USD, of the parts that have a price */
    bool unpriced; /* some part has none, so `cost` is only a lower bound */
} CvUsage;

void cv_usage_add(CvUsage *total, const CvUsage *part);

/* Input and output together. */
int64_t cv_usage_tokens(const CvUsage *usage);

/* Returns the owned cost: a number, or null if any part is unpriced. */
json_t *cv_usage_cost_json(const CvUsage *usage);

/* Returns an owned object of the four token counts. */
json_t *cv_usage_tokens_json(const CvUsage *usage);

/* Returns an owned "$0.0123", "?" if nothing has a price, or "$0.0123 + ?" if a part has none. */
char *cv_usage_format_cost(const CvUsage *usage);
