#include "model/apis/openai.h"

#include <string.h>

#include "core/prompt.h"
#include "model/apis/generation.h"
#include "model/apis/schemas.h"

enum {
    MAX_FORMAT_NAME_BYTES = 64
};

static bool matches(const char *pattern, const char *id)
{
    return g_regex_match_simple(pattern, id, G_REGEX_RAW, 0);
}

bool cv_openai_reasons(const char *id)
{
    return matches("(^|/)(o\\d|codex-)", id) ||
           (cv_generation_of("gpt", id) >= CV_GENERATION(5, 0) && !strstr(id, "-chat"));
}

bool cv_openai_prefers_responses(const char *id)
{
    return matches("^(o\\d|codex-|computer-use|gpt-daybreak)", id) ||
           (g_str_has_prefix(id, "gpt-") && cv_generation_of("gpt", id) >= CV_GENERATION(4, 1));
}

/* From gpt-5.6 on, models reason by default: BerriAI/litellm#34569, openai/openai-openapi#541. */
bool cv_openai_needs_responses(const char *id, CvEffort effort)
{
    int first = effort > CV_EFFORT_NONE ? CV_GENERATION(5, 4) : CV_GENERATION(5, 6);

    return cv_openai_prefers_responses(id) && cv_openai_reasons(id) &&
           (matches("codex|-pro\\b|deep-research", id) || cv_generation_of("gpt", id) >= first);
}

static CvEffort least_effort(const CvRequestSettings *settings)
{
    bool always_thinks =
        matches("codex|astra|-pro", settings->id) ||
        (settings->generation >= CV_GENERATION(6, 1) && strstr(settings->id, "-sol"));

    if (always_thinks || settings->generation < CV_GENERATION(5, 0))
        return CV_EFFORT_LOW;
    return settings->generation == CV_GENERATION(5, 0) ? CV_EFFORT_MINIMAL : CV_EFFORT_NONE;
}

static CvEffort greatest_effort(const CvRequestSettings *settings)
{
    if (settings->generation >= CV_GENERATION(5, 6))
        return CV_EFFORT_MAX;
    return settings->generation >= CV_GENERATION(5, 2) ? CV_EFFORT_XHIGH : CV_EFFORT_HIGH;
}

const char *cv_openai_effort(const CvRequestSettings *settings)
{
    CvEffort effort = settings->thinking.effort;
    /* Nothing is known of other vendors' models, so trust a file that asks for thinking. */
    bool is_trusted = settings->generation == 0 && effort != CV_EFFORT_NONE;
    bool names_level = effort >= CV_EFFORT_NONE;

    if (!names_level || !(cv_openai_reasons(settings->id) || is_trusted))
        return NULL;
    if (effort == CV_EFFORT_MINIMAL && settings->generation != CV_GENERATION(5, 0))
        effort = CV_EFFORT_LOW;
    return cv_effort_name(CLAMP(effort, least_effort(settings), greatest_effort(settings)));
}

bool cv_openai_takes_sampling(const CvRequestSettings *settings)
{
    return !cv_openai_reasons(settings->id) || g_strcmp0(cv_openai_effort(settings), "none") == 0;
}

json_t *cv_openai_output_format(const CvRequestSettings *settings)
{
    const char *written = cv_node_get_text(settings->output, "name");
    g_autofree char *name =
        g_strndup(written && *written ? written : "output", MAX_FORMAT_NAME_BYTES);
    bool is_strict = cv_node_boolean(cv_node_get(settings->output, "strict"), false);
    json_t *schema = cv_node_to_json(cv_node_get(settings->output, "schema"));

    g_strcanon(name, CV_NAME_CHARACTERS, '_');
    if (is_strict)
        cv_schema_fit_openai(schema);
    return json_pack("{ss ss* so sb}", "name", name, "description",
                     cv_node_get_text(settings->output, "description"), "schema", schema, "strict",
                     is_strict);
}

void cv_openai_set_parallel(const CvRequestSettings *settings, json_t *body)
{
    const CvNode *parallel = cv_model_setting(settings->config, "parallel_tool_calls");

    if (parallel)
        json_object_set_new(body, "parallel_tool_calls",
                            json_boolean(cv_node_boolean(parallel, true)));
}
