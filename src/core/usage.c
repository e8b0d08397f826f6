#include "core/usage.h"

void cv_usage_add(CvUsage *total, const CvUsage *part)
{
    total->input_tokens += part->input_tokens;
    total->cache_read_tokens += part->cache_read_tokens;
    total->cache_write_tokens += part->cache_write_tokens;
    total->output_tokens += part->output_tokens;
    total->cost += part->cost;
    total->unpriced |= part->unpriced;
}

int64_t cv_usage_tokens(const CvUsage *usage)
{
    return usage->input_tokens + usage->output_tokens;
}

json_t *cv_usage_cost_json(const CvUsage *usage)
{
    return usage->unpriced ? json_null() : json_real(usage->cost);
}

json_t *cv_usage_tokens_json(const CvUsage *usage)
{
    json_t *tokens = json_object();

    json_object_set_new(tokens, "input_tokens", json_integer(usage->input_tokens));
    json_object_set_new(tokens, "output_tokens", json_integer(usage->output_tokens));
    json_object_set_new(tokens, "cached_input_tokens", json_integer(usage->cache_read_tokens));
    json_object_set_new(tokens, "cached_write_tokens", json_integer(usage->cache_write_tokens));
    return tokens;
}

char *cv_usage_format_cost(const CvUsage *usage)
{
    const char *unknown_part = usage->unpriced ? " + ?" : "";

    if (usage->cost <= 0)
        return g_strdup(usage->unpriced ? "?" : "$0");
    if (usage->cost < 0.00005)
        return g_strdup_printf("<$0.0001%s", unknown_part);
    return g_strdup_printf("$%.*f%s", usage->cost < 1 ? 4 : 2, usage->cost, unknown_part);
}
