#include "model/model.h"

#include "base/text.h"
#include "config/expand.h"
#include "model/adaptation.h"
#include "model/billing.h"
#include "model/keys.h"
#include "model/window_probe.h"

CvModel *cv_model_new(const CvModelConfig *config, const CvAgentConfig *agent, const CvNode *output,
                      CvDiagnostics *diagnostics)
{
    const CvProvider *provider = cv_provider_resolve(config, diagnostics);

    if (!provider || (provider->codec && !cv_model_endpoint_check(provider, config, diagnostics)))
        return NULL;

    CvModel *model = g_new(CvModel, 1);

    cv_model_keys_withhold_used(provider, config);
    *model = (CvModel){.provider = provider, .config = *config};
    model->settings = (CvRequestSettings){
        .config = &model->config,
        .output = output,
        .thinking = cv_thinking_read(cv_model_setting(config, "thinking_budget"), diagnostics),
        .dialect = provider->dialect,
    };
    if (!provider->codec)
        model->script = cv_script_load(config, agent, diagnostics);
    return model;
}

static CvRates read_rates(const CvNode *cost)
{
    double input = cv_node_number(cv_node_get(cost, "input"), 0);

    return (CvRates){.input = input,
                     .output = cv_node_number(cv_node_get(cost, "output"), 0),
                     .cache_read = cv_node_number(cv_node_get(cost, "cache_read"), input),
                     .cache_write = cv_node_number(cv_node_get(cost, "cache_write"), input)};
}

/* A text-only model fails on an image, so a model that the table lacks is judged by its name. */
static bool sees_images(const CvModel *model, const CvModelFacts *facts)
{
    static const char names[] = "claude|gemini|gpt-(4o|4\\.|[5-9])|llava|vision|vl\\b";
    const CvNode *said = cv_node_get(cv_node_get(model->config.entry, "capabilities"), "image");
    bool usual = facts ? facts->sees_images : cv_text_matches_any_case(names, model->id);

    return cv_node_boolean(said ? said : cv_model_option(&model->config, "supports_images"), usual);
}

/* Returns the tokens of the longest reply that the model can give, or 0 if that is unknown. */
static int64_t prepare_facts(CvModel *model)
{
    const CvModelConfig *config = &model->config;
    const CvNode *cost = cv_node_get(config->entry, "cost");
    const CvModelFacts *facts = cv_model_endpoint_is_foreign(model->provider, config)
                                    ? NULL
                                    : cv_model_facts_find(model->provider->name, model->id);

    if (facts) {
        model->price = facts->price;
        model->context_tokens = facts->context_tokens;
    }
    if (cost)
        model->price = (CvPrice){.usual = read_rates(cost)};
    model->is_priced = facts || cost || model->script;
    model->context_tokens = (int64_t)cv_node_number(cv_model_option(config, "context_size"),
                                                    (double)model->context_tokens);
    model->max_parallel = (size_t)cv_node_number(cv_model_option(config, "max_parallel"), 0);
    model->compaction_threshold =
        cv_node_number(cv_model_setting(config, "compaction_threshold"), 0);
    model->settings.max_output_tokens =
        (int64_t)cv_node_number(cv_model_setting(config, "max_tokens"), 0);
    model->settings.sees_images = sees_images(model, facts);
    return facts ? facts->max_output_tokens : 0;
}

static void report_missing_key(const CvModel *model, CvDiagnostics *diagnostics)
{
    const char *variable = cv_model_endpoint_missing_key(model->provider, &model->config);
    const CvNode *named = cv_model_setting(&model->config, "token_key");

    if (variable)
        cv_report_error(diagnostics, named ? named->position : model->config.position,
                        "%s needs a key: set %s, or put it in a file for --env-from-file",
                        model->label, variable);
}

void cv_model_prepare(CvModel *model, CvDiagnostics *diagnostics)
{
    const CvModelConfig *config = &model->config;

    model->id = cv_expand(config->id, config->position, diagnostics);
    model->settings.id = model->id;
    model->label = g_strconcat(config->provider, "/", model->id, NULL);

    int64_t longest_reply = prepare_facts(model);

    if (!model->provider->codec)
        return;
    model->codec = cv_adaptation_choose_codec(model);
    report_missing_key(model, diagnostics);
    cv_model_endpoint_init(&model->endpoint, model->provider, model->codec, config, model->id,
                           diagnostics);
    cv_adaptation_begin(model, longest_reply, diagnostics);
    cv_model_endpoint_add_own_headers(&model->endpoint, config, diagnostics);
    model->window_probe = cv_window_probe_new(model);
    cv_billing_prepare(model);
}

void cv_model_free(CvModel *model)
{
    if (!model)
        return;
    cv_script_free(model->script);
    cv_window_probe_free(model->window_probe);
    g_free(model->bills);
    cv_model_endpoint_clear(&model->endpoint);
    json_decref(model->fixed_without_schema);
    json_decref(model->settings.fixed);
    g_free(model->settings.source);
    g_free(model->label);
    g_free(model->id);
    g_free(model);
}
