#include "model/apis/openai_usage.h"

/* xAI and Gemini's Chat endpoint count reasoning tokens in the total, but not in the output. */
static void add_reasoning(const json_t *usage, const json_t *details, CvUsage *counts)
{
    int64_t total = cv_json_get_count(usage, "total_tokens");
    int64_t reasoning = cv_json_get_count(details, "reasoning_tokens");

    if (total > 0 && counts->input_tokens > 0)
        counts->output_tokens = MAX(counts->output_tokens, total - counts->input_tokens);
    else if (reasoning > counts->output_tokens)
        counts->output_tokens += reasoning;
}

/* With the user's own key for the upstream provider, OpenRouter's `cost` is only its fee. */
static void read_bill(const json_t *usage, CvReply *reply)
{
    const json_t *cost = json_object_get(usage, "cost");
    const json_t *upstream =
        json_object_get(json_object_get(usage, "cost_details"), "upstream_inference_cost");

    if (!json_is_number(cost) || json_number_value(cost) < 0)
        return;
    reply->has_cost = true;
    reply->usage.cost = json_number_value(cost);
    if (json_is_true(json_object_get(usage, "is_byok")))
        reply->usage.cost += MAX(json_number_value(upstream), 0);
}

void cv_openai_read_usage_extras(const json_t *usage, const json_t *details, CvReply *reply)
{
    add_reasoning(usage, details, &reply->usage);
    read_bill(usage, reply);
}
