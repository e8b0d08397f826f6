#include "core/usage.h"

char *cv_context_format(CvContext context)
{
    if (context.limit <= 0)
        return g_strdup("?");
    return g_strdup_printf("%.0f%%", 100.0 * (double)context.tokens / (double)context.limit);
}

void cv_usage_add(CvUsage *total, const CvUsage *part)
{
    total->input_tokens += part->input_tokens;
    total->cache_read_tokens += part->cache_read_tokens;
    total->cache_write_tokens += part->cache_write_tokens;
    total->output_tokens += part->output_tokens;
    total->cost += part->cost;
    total->unpriced += part->unpriced;
    total->uncounted += part->uncounted;
    total->unmetered += part->unmetered;
    total->estimated += part->estimated;
}

CvUsage cv_usage_difference(const CvUsage *later, const CvUsage *earlier)
{
    return (CvUsage){.input_tokens = later->input_tokens - earlier->input_tokens,
                     .cache_read_tokens = later->cache_read_tokens - earlier->cache_read_tokens,
                     .cache_write_tokens = later->cache_write_tokens - earlier->cache_write_tokens,
                     .output_tokens = later->output_tokens - earlier->output_tokens,
                     .cost = later->cost - earlier->cost,
                     .unpriced = later->unpriced - earlier->unpriced,
                     .uncounted = later->uncounted - earlier->uncounted,
                     .unmetered = later->unmetered - earlier->unmetered,
                     .estimated = later->estimated - earlier->estimated};
}

int64_t cv_usage_tokens(const CvUsage *usage)
{
    return usage->input_tokens + usage->output_tokens;
}

void cv_usage_put_cost(const CvUsage *usage, json_t *object)
{
    json_object_set_new(object, "cost", usage->unpriced > 0 ? json_null() : json_real(usage->cost));
    if (usage->estimated > 0)
        json_object_set_new(object, "cost_estimated", json_true());
}

json_t *cv_usage_tokens_json(const CvUsage *usage)
{
    json_t *tokens = json_object();

    json_object_set_new(tokens, "input_tokens", json_integer(usage->input_tokens));
    json_object_set_new(tokens, "output_tokens", json_integer(usage->output_tokens));
    json_object_set_new(tokens, "cached_input_tokens", json_integer(usage->cache_read_tokens));
    json_object_set_new(tokens, "cached_write_tokens", json_integer(usage->cache_write_tokens));
    if (usage->uncounted > 0)
        json_object_set_new(tokens, "estimated_requests", json_integer(usage->uncounted));
    if (usage->unmetered > 0)
        json_object_set_new(tokens, "unmetered_requests", json_integer(usage->unmetered));
    return tokens;
}

bool cv_usage_has_unknown_cost(const CvUsage *usage)
{
    return usage->unpriced > 0 || usage->unmetered > usage->uncounted;
}

const char *cv_usage_tokens_mark(const CvUsage *usage)
{
    return usage->uncounted > 0 ? "~" : "";
}

char *cv_usage_format_cost(const CvUsage *usage)
{
    const char *unknown_part = cv_usage_has_unknown_cost(usage) ? " + ?" : "";
    const char *mark = usage->estimated ? "~" : "";

    if (usage->cost <= 0)
        return g_strdup(*unknown_part ? "?" : "$0");
    if (usage->cost < 0.00005) /* which would be shown as $0.0000 */
        return g_strdup_printf("%s<$0.0001%s", mark, unknown_part);
    return g_strdup_printf("%s$%.*f%s", mark, usage->cost < 1 ? 4 : 2, usage->cost, unknown_part);
}

json_t *cv_limits_encode(CvLimits limits)
{
    return json_pack("{sf sI sI}", "max_cost", limits.cost, "max_tokens", (json_int_t)limits.tokens,
                     "max_time_ms", (json_int_t)limits.time_ms);
}

CvLimits cv_limits_decode(const json_t *fields)
{
    return (CvLimits){.cost = json_number_value(json_object_get(fields, "max_cost")),
                      .tokens = json_number_value(json_object_get(fields, "max_tokens")),
                      .time_ms = (uint64_t)cv_json_get_count(fields, "max_time_ms")};
}

bool cv_limits_are_set(CvLimits limits)
{
    return limits.cost > 0 || limits.tokens > 0 || limits.time_ms > 0;
}
