#include "harness/claude/meter.h"

#include "model/codec.h"

void cv_claude_meter_init(CvClaudeMeter *meter, CvHarnessConnection *connection)
{
    *meter =
        (CvClaudeMeter){.connection = connection,
                        .meter.provider = "anthropic",
                        .counted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

static CvUsage live_total(const CvClaudeMeter *meter)
{
    CvUsage total = meter->settled;

    cv_usage_add(&total, &meter->request);
    return total;
}

void cv_claude_meter_update(CvClaudeMeter *meter, const json_t *usage)
{
    cv_anthropic_read_usage(usage, &meter->fresh_input_tokens, &meter->request);
    meter->meter.total = live_total(meter);
    meter->meter.context.tokens = cv_usage_tokens(&meter->request);
    cv_harness_connection_meter(meter->connection, meter->meter);
}

static void count_main_reply(CvClaudeMeter *meter, const json_t *message)
{
    meter->settled = live_total(meter);
    meter->request = (CvUsage){0};
    meter->fresh_input_tokens = 0;
    meter->meter.model = g_intern_string(cv_json_get_text(message, "model"));
    cv_claude_meter_update(meter, json_object_get(message, "usage"));
}

/* A sub-agent's stream is not passed on, so its output tokens come only with the result. */
static void count_sub_agent_reply(CvClaudeMeter *meter, const json_t *message)
{
    CvUsage request = {0};
    int64_t fresh_input_tokens = 0;

    cv_anthropic_read_usage(json_object_get(message, "usage"), &fresh_input_tokens, &request);
    cv_usage_add(&meter->settled, &request);
    cv_harness_connection_meter(meter->connection,
                                (CvMeter){live_total(meter), .provider = "anthropic",
                                          .model = cv_json_get_text(message, "model")});
}

bool cv_claude_meter_reply(CvClaudeMeter *meter, const json_t *message, bool is_main)
{
    const char *id = cv_json_get_text(message, "id");

    if (!g_hash_table_add(meter->counted, g_strdup(id ? id : "")))
        return false;
    if (!json_object_get(message, "usage"))
        return true;
    if (is_main)
        count_main_reply(meter, message);
    else
        count_sub_agent_reply(meter, message);
    return true;
}

static CvUsage read_model_usage(const json_t *usage)
{
    CvUsage counts = {.cache_read_tokens = cv_json_get_count(usage, "cacheReadInputTokens"),
                      .cache_write_tokens = cv_json_get_count(usage, "cacheCreationInputTokens"),
                      .output_tokens = cv_json_get_count(usage, "outputTokens"),
                      .cost = cv_json_get_amount(usage, "costUSD")};

    counts.input_tokens = cv_json_get_count(usage, "inputTokens") + counts.cache_read_tokens +
                          counts.cache_write_tokens;
    return counts;
}

/* The result's figures include side requests but may omit a request that broke off, in which case
 * the live figures are kept. Only the member read here excludes earlier turns. */
void cv_claude_meter_result(CvClaudeMeter *meter, const json_t *result)
{
    CvMeter *reading = &meter->meter;
    CvUsage live = live_total(meter);
    const char *model = NULL;
    const json_t *usage = NULL;

    json_object_foreach (json_object_get(result, "model_usage_since_last_result"), model, usage) {
        CvUsage part = read_model_usage(usage);

        cv_usage_add(&meter->results, &part);
        if (g_str_has_prefix(model, reading->model ? reading->model : ""))
            reading->context.limit = cv_json_get_count(usage, "contextWindow");
    }
    if (cv_usage_tokens(&meter->results) == 0 ||
        cv_usage_tokens(&meter->results) < cv_usage_tokens(&live))
        return;
    meter->settled = meter->results;
    meter->request = (CvUsage){0};
    reading->total = meter->results;
    reading->total.estimated = meter->is_subscription;
    reading->has_cost = true;
    cv_harness_connection_meter(meter->connection, *reading);
    reading->has_cost = false;
}

void cv_claude_meter_clear(CvClaudeMeter *meter)
{
    g_hash_table_unref(meter->counted);
}
