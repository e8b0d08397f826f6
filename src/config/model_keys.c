/* The keys of models and providers, and of what an agent asks of its model. */
#include "config/team_keys.h"

static const char *const api_types[] = {"openai_chatcompletions", "openai_responses", NULL};

static const CvKey provider_option_keys[] = {
    {"context_size", CV_INTEGER(1, 1e9), CV_KEY_OPTIONAL},
    {"max_parallel", CV_INTEGER(1, 1e6), CV_KEY_OPTIONAL},
    {"api_type", CV_ONE_OF(api_types), CV_KEY_OPTIONAL},
    {"api_version", &cv_shape_text, CV_KEY_OPTIONAL},
    {"http_headers", CV_MAP_OF(&cv_shape_text), CV_KEY_OPTIONAL},
    {"extra_body", CV_MAP_OF(NULL), CV_KEY_OPTIONAL},
    {"service_tier", &cv_shape_text, CV_KEY_OPTIONAL},
    {"seed", CV_INTEGER(-1e15, 1e15), CV_KEY_OPTIONAL},
    {"top_k", CV_INTEGER(-1, 1e9), CV_KEY_OPTIONAL},
    {"min_p", CV_NUMBER(0, 1), CV_KEY_OPTIONAL},
    {"typical_p", CV_NUMBER(0, 1), CV_KEY_OPTIONAL},
    {"repetition_penalty", CV_NUMBER(0, 10), CV_KEY_OPTIONAL},
    {"supports_images", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"supports_pdf", &cv_shape_boolean, CV_KEY_OPTIONAL},
    /* Anthropic */
    {"interleaved_thinking", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"thinking_display", &cv_shape_text, CV_KEY_OPTIONAL},
    /* Gemini */
    {"google_search", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"google_maps", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"code_execution", &cv_shape_boolean, CV_KEY_OPTIONAL},
    /* Docker Model Runner */
    {"runtime_flags", &cv_shape_text_or_list, CV_KEY_OPTIONAL},
    {"raw_runtime_flags", &cv_shape_text, CV_KEY_OPTIONAL},
    {"keep_alive", &cv_shape_text, CV_KEY_OPTIONAL},
    {"speculative_draft_model", &cv_shape_text, CV_KEY_OPTIONAL},
    {"speculative_num_tokens", &cv_shape_count, CV_KEY_OPTIONAL},
    {"speculative_acceptance_rate", CV_NUMBER(0, 1), CV_KEY_OPTIONAL},
    {0},
};

static const CvShape provider_options = {
    .kind = CV_SHAPE_OBJECT,
    .keys = provider_option_keys,
    .is_open = true,
};

/* What a model may set itself or inherit from its provider. */
static const CvKey endpoint_keys[] = {
    {"provider", &cv_shape_text, CV_KEY_OPTIONAL},
    {"base_url", &cv_shape_text, CV_KEY_OPTIONAL},
    {"token_key", &cv_shape_text, CV_KEY_OPTIONAL},
    {"max_tokens", &cv_shape_count, CV_KEY_OPTIONAL},
    {"temperature", CV_NUMBER(0, 2), CV_KEY_OPTIONAL},
    {"top_p", CV_NUMBER(0, 1), CV_KEY_OPTIONAL},
    {"frequency_penalty", CV_NUMBER(-2, 2), CV_KEY_OPTIONAL},
    {"presence_penalty", CV_NUMBER(-2, 2), CV_KEY_OPTIONAL},
    {"parallel_tool_calls", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"track_usage", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"provider_opts", &provider_options, CV_KEY_OPTIONAL},
    {"thinking_budget", NULL, CV_KEY_OPTIONAL},
    {"task_budget", NULL, CV_KEY_OPTIONAL},
    {"auth", NULL, CV_KEY_LACKING},
    {"compaction_model", &cv_shape_text, CV_KEY_OPTIONAL},
    {0},
};

static const CvKey cost_keys[] = {
    {"input", CV_NUMBER(0, 1e9), CV_KEY_OPTIONAL},
    {"output", CV_NUMBER(0, 1e9), CV_KEY_OPTIONAL},
    {"cache_read", CV_NUMBER(0, 1e9), CV_KEY_OPTIONAL},
    {"cache_write", CV_NUMBER(0, 1e9), CV_KEY_OPTIONAL},
    {0},
};

/* covey sends a model no media but images, so only `image` has an effect. */
static const CvKey capability_keys[] = {
    {"image", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"pdf", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"audio", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"video", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {0},
};

static const CvKey model_keys[] = {
    {"model", &cv_shape_text, CV_KEY_OPTIONAL},
    {"description", &cv_shape_text, CV_KEY_OPTIONAL},
    {"cost", CV_OBJECT(cost_keys), CV_KEY_OPTIONAL},
    {"capabilities", CV_OBJECT(capability_keys), CV_KEY_OPTIONAL},
    {"output_capabilities", NULL, CV_KEY_LACKING},
    {"first_available", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"routing", NULL, CV_KEY_LACKING},
    {"title_model", NULL, CV_KEY_LACKING},
    {"compaction_threshold", CV_NUMBER(0, 1), CV_KEY_OPTIONAL},
    {"bypass_models_gateway", &cv_shape_boolean, CV_KEY_OPTIONAL},
    /* See config/old_keys.h. */
    {"type", &cv_shape_text, CV_KEY_OPTIONAL},
    {.shape = CV_OBJECT(endpoint_keys)},
};

static const CvKey provider_keys[] = {
    {"api_type", CV_ONE_OF(api_types), CV_KEY_OPTIONAL},
    {"unload_api", NULL, CV_KEY_LACKING},
    {.shape = CV_OBJECT(endpoint_keys)},
};

static const CvKey fallback_keys[] = {
    {"models", &cv_shape_text_list, CV_KEY_OPTIONAL},
    {"retries", CV_INTEGER(-1, 100), CV_KEY_OPTIONAL},
    {"cooldown", &cv_shape_duration, CV_KEY_OPTIONAL},
    {0},
};

static const char *const output_modes[] = {"native", "tool", NULL};

static const CvKey structured_output_keys[] = {
    {"name", &cv_shape_text, CV_KEY_OPTIONAL},
    {"description", &cv_shape_text, CV_KEY_OPTIONAL},
    {"schema", CV_MAP_OF(NULL), CV_KEY_REQUIRED},
    {"strict", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {"mode", CV_ONE_OF(output_modes), CV_KEY_OPTIONAL},
    {0},
};

const CvShape cv_model_shape = {.kind = CV_SHAPE_OBJECT, .keys = model_keys};
const CvShape cv_provider_shape = {.kind = CV_SHAPE_OBJECT, .keys = provider_keys};
const CvShape cv_fallback_shape = {.kind = CV_SHAPE_OBJECT, .keys = fallback_keys};
const CvShape cv_structured_output_shape = {.kind = CV_SHAPE_OBJECT,
                                            .keys = structured_output_keys};
