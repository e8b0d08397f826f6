#include "model/apis/anthropic_settings.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "model/apis/generation.h"
#include "model/apis/schemas.h"

enum {
    MIN_THINKING_TOKENS = 1024,
    ROOM_FOR_THE_ANSWER = 8192,

    FIRST_ADAPTIVE = CV_GENERATION(4, 6),
    FIRST_WITHOUT_BUDGETS = CV_GENERATION(4, 7),
    FIRST_TO_THINK_UNASKED = CV_GENERATION(5, 0),
};

static bool is_fable(const CvRequestSettings *settings)
{
    return strstr(settings->id, "fable") || strstr(settings->id, "mythos");
}

/* Whether the model signs its thinking together with all that came before it. Compaction or a new
 * tool then makes a signature stale, which the API refuses unless it is told to drop the block. */
static bool binds_thinking(const CvRequestSettings *settings)
{
    int first = is_fable(settings) ? CV_GENERATION(5, 1) : CV_GENERATION(5, 5);

    return settings->generation >= first;
}

static bool always_thinks(const CvRequestSettings *settings)
{
    return is_fable(settings) ||
           (settings->generation >= CV_GENERATION(5, 5) && !strstr(settings->id, "haiku"));
}

static void think_adaptively(const CvRequestSettings *settings, GPtrArray *betas)
{
    json_t *thinking = cv_codec_section(settings->fixed, "thinking");
    CvEffort effort = settings->thinking.effort;

    cv_json_set_text(thinking, "type", "adaptive");
    if (effort == CV_EFFORT_XHIGH && settings->generation == FIRST_ADAPTIVE)
        effort = CV_EFFORT_HIGH;
    if (effort >= CV_EFFORT_NONE)
        cv_json_set_text(cv_codec_section(settings->fixed, "output_config"), "effort",
                         cv_effort_name(MAX(effort, CV_EFFORT_LOW)));
    if (binds_thinking(settings)) {
        cv_json_set_text(cv_codec_section(thinking, "block_binding"), "prefix_mismatch_behavior",
                         "drop_block");
        g_ptr_array_add(betas, (char *)"thinking-binding-controls-2026-08-01");
    }
}

static bool think_within_budget(const CvRequestSettings *settings, GPtrArray *betas, GError **error)
{
    int64_t cap = cv_json_get_integer(settings->fixed, "max_tokens", 0);
    int64_t wanted = settings->thinking.tokens;
    int64_t budget =
        MAX(settings->thinking.is_in_tokens ? wanted : MIN(wanted, cap / 2), MIN_THINKING_TOKENS);

    if (budget >= cap && settings->max_output_tokens > 0)
        return cv_fail(error, "'max_tokens' counts thinking too, so it must be above %" PRId64,
                       budget);
    if (budget >= cap)
        json_object_set_new(settings->fixed, "max_tokens",
                            json_integer(budget + ROOM_FOR_THE_ANSWER));
    json_object_set_new(
        settings->fixed, "thinking",
        json_pack("{ss sI}", "type", "enabled", "budget_tokens", (json_int_t)budget));
    if (cv_node_boolean(cv_model_option(settings->config, "interleaved_thinking"), true))
        g_ptr_array_add(betas, (char *)"interleaved-thinking-2025-05-14");
    return true;
}

static bool configure_thinking(const CvRequestSettings *settings, GPtrArray *betas, GError **error)
{
    CvEffort effort = settings->thinking.effort;
    int first_adaptive = settings->thinking.is_in_tokens ? FIRST_WITHOUT_BUDGETS : FIRST_ADAPTIVE;

    if (effort == CV_EFFORT_UNSET && !binds_thinking(settings))
        return true;
    if (effort == CV_EFFORT_NONE && !always_thinks(settings)) {
        if (settings->generation >= FIRST_TO_THINK_UNASKED)
            json_object_set_new(settings->fixed, "thinking", json_pack("{ss}", "type", "disabled"));
        return true;
    }
    if (settings->generation < first_adaptive && !is_fable(settings))
        return think_within_budget(settings, betas, error);
    think_adaptively(settings, betas);
    return true;
}

static void configure_output(CvRequestSettings *settings, GPtrArray *betas)
{
    int64_t task_tokens = cv_model_task_budget(settings->config);

    if (task_tokens > 0) {
        json_object_set_new(
            cv_codec_section(settings->fixed, "output_config"), "task_budget",
            json_pack("{ss sI}", "type", "tokens", "total", (json_int_t)task_tokens));
        g_ptr_array_add(betas, (char *)"task-budgets-2026-03-13");
    }
    if (settings->output) {
        json_t *schema = cv_node_to_json(cv_node_get(settings->output, "schema"));

        if (!cv_schema_fit_anthropic(schema))
            settings->quirks |= CV_QUIRK_NO_SCHEMA;
        json_object_set_new(cv_codec_section(settings->fixed, "output_config"), "format",
                            json_pack("{ss so}", "type", "json_schema", "schema", schema));
    }
}

static int64_t choose_max_tokens(const CvRequestSettings *settings)
{
    return settings->max_output_tokens > 0 ? settings->max_output_tokens
                                           : settings->default_output_cap;
}

static void add_headers(GPtrArray *headers, GPtrArray *betas)
{
    g_ptr_array_add(headers, g_strdup("anthropic-version: 2023-06-01"));
    if (betas->len == 0)
        return;

    g_autofree char *list = g_strjoinv(",", (char **)betas->pdata);

    g_ptr_array_add(headers, g_strconcat("anthropic-beta: ", list, NULL));
}

bool cv_anthropic_configure(CvRequestSettings *settings, GPtrArray *headers, GError **error)
{
    static const char *const sampling_keys[] = {"temperature", "top_p", "top_k", NULL};
    g_autoptr(GPtrArray) betas = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    json_t *body = settings->fixed;

    settings->generation = cv_generation_of("claude", settings->id);
    cv_json_set_text(body, "model", settings->id);
    json_object_set_new(body, "stream", json_true());
    json_object_set_new(body, "max_tokens", json_integer(choose_max_tokens(settings)));
    if (!configure_thinking(settings, betas, error))
        return false;

    json_t *thinking = json_object_get(body, "thinking");

    if (thinking && !cv_json_text_is(thinking, "type", "disabled"))
        cv_json_set_text(thinking, "display",
                         cv_node_text(cv_model_option(settings->config, "thinking_display")));
    if (!thinking)
        cv_codec_copy_numbers(settings, sampling_keys, body);
    configure_output(settings, betas);
    add_headers(headers, betas);
    return true;
}
