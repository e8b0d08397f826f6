/* The prices and context windows of models. */
#pragma once

#include "core/usage.h"

/* USD per million tokens. */
typedef struct {
    double input;
    double output;
    double cache_read;
    double cache_write;
} CvRates;

typedef struct {
    CvRates usual;
    int64_t long_above_tokens; /* a larger prompt pays `long_prompt` for the whole call; 0: never */
    CvRates long_prompt;
} CvPrice;

typedef struct {
    const char *provider;
    const char *id;
    int64_t context_tokens;
    int64_t max_output_tokens;
    bool sees_images;
    CvPrice price;
} CvModelFacts;

/* Returns a static row of the built-in table, or NULL. A snapshot that has no row, such as
 * "gpt-5.5-2026-04-23", gets that of the name without its date. */
const CvModelFacts *cv_model_facts_find(const char *provider, const char *id);

/* The cost in USD of one request. */
double cv_price_of(const CvPrice *price, const CvUsage *usage);
