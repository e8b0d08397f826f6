#include "model/prices.h"

#include <string.h>

static const CvModelFacts table[] = {
#include "model/price_table.inc"
};

static const CvModelFacts *find_exactly(const char *provider, const char *id)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (strcmp(table[i].provider, provider) == 0 && strcmp(table[i].id, id) == 0)
            return &table[i];
    }
    return NULL;
}

const CvModelFacts *cv_model_facts_find(const char *provider, const char *id)
{
    const CvModelFacts *facts = find_exactly(provider, id);

    if (facts)
        return facts;

    g_auto(GStrv) parts = g_regex_split_simple("-20\\d\\d-?\\d\\d-?\\d\\d\\z", id, G_REGEX_RAW, 0);

    return parts[0] ? find_exactly(provider, parts[0]) : NULL;
}

double cv_price_of(const CvPrice *price, const CvUsage *usage)
{
    bool is_long = price->long_above_tokens > 0 && usage->input_tokens > price->long_above_tokens;
    const CvRates *rates = is_long ? &price->long_prompt : &price->usual;
    int64_t fresh = usage->input_tokens - usage->cache_read_tokens - usage->cache_write_tokens;
    double microdollars = (double)MAX(fresh, 0) * rates->input +
                          (double)usage->cache_read_tokens * rates->cache_read +
                          (double)usage->cache_write_tokens * rates->cache_write +
                          (double)usage->output_tokens * rates->output;

    return microdollars / 1e6;
}
