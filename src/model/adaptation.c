#include "model/adaptation.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "model/apis/openai.h"

enum {
    USUAL_OUTPUT_CAP = 32000,
    /* Some servers count the output cap against a rate limit, so it is kept this low. */
    GREATEST_CHAT_OUTPUT_CAP = 65536,
    LEAST_OUTPUT_CAP = 4000,
    /* The range of the caps that servers apply when they are sent none. */
    LEAST_SERVER_CAP = 256,
    GREATEST_SERVER_CAP = 8192,

    /* This errs low, since servers refuse a prompt and a cap that do not fit together. */
    FEWEST_BYTES_PER_TOKEN = 3,
    TOKENS_PER_TOOL = 300,
    /* A reply always gets at least the window divided by this, whatever the estimate leaves. */
    LEAST_PART_OF_WINDOW = 16,

    QUIRKS_OF_ANY_API = CV_QUIRK_NO_SCHEMA | CV_QUIRK_NO_SAMPLING |
                        CV_QUIRK_NO_TOP_P_WITH_TEMPERATURE | CV_QUIRK_NO_RESPONSES_API,
};

static bool has_quirk(const CvModel *model, CvQuirk quirk)
{
    return (model->settings.quirks & quirk) != 0;
}

static const char *written_api(const CvModelConfig *config)
{
    const CvNode *option = cv_model_option(config, "api_type");

    return cv_node_text(option ? option : cv_model_setting(config, "api_type"));
}

/* As in Docker Agent, a server under `providers` speaks Chat Completions if the model can. */
const CvCodec *cv_adaptation_choose_codec(const CvModel *model)
{
    const char *api = written_api(&model->config);
    bool is_vendor =
        model->provider->has_responses && !cv_node_get(model->config.endpoint, "base_url");

    if (api)
        return strcmp(api, "openai_responses") == 0 ? &cv_codec_openai_responses
                                                    : &cv_codec_openai_chat;
    if (model->provider->codec != &cv_codec_openai_chat ||
        has_quirk(model, CV_QUIRK_NO_RESPONSES_API))
        return model->provider->codec;
    if (has_quirk(model, CV_QUIRK_NO_REASONING_WITH_TOOLS) ||
        cv_openai_needs_responses(model->id, model->settings.thinking.effort) ||
        (is_vendor && cv_openai_prefers_responses(model->id)))
        return &cv_codec_openai_responses;
    return &cv_codec_openai_chat;
}

/* A file may reach a known service through `openai` or a provider of its own. */
static const char *name_service(const CvModel *model)
{
    const CvProvider *host = cv_provider_at(model->endpoint.base_url);

    if (host)
        return host->name;
    if (strcmp(model->provider->name, "openai") == 0 &&
        cv_model_setting(&model->config, "base_url"))
        return "custom";
    return model->provider->name;
}

static void trim_sampling(const CvModel *model, json_t *body)
{
    static const char *const keys[] = {"temperature", "top_p", "top_k", "frequency_penalty",
                                       "presence_penalty"};

    for (size_t i = 0; has_quirk(model, CV_QUIRK_NO_SAMPLING) && i < G_N_ELEMENTS(keys); i++)
        json_object_del(body, keys[i]);
    if (has_quirk(model, CV_QUIRK_NO_TOP_P_WITH_TEMPERATURE) &&
        json_object_get(body, "temperature"))
        json_object_del(body, "top_p");
}

/* Replaces `settings->fixed` without freeing it. */
static bool make_fixed(const CvModel *model, CvRequestSettings *settings, GPtrArray *headers,
                       GError **error)
{
    g_autoptr(json_t) extra = cv_node_to_json(cv_model_option(&model->config, "extra_body"));

    settings->fixed = json_object();

    bool is_sound = model->codec->configure(settings, headers, error);

    trim_sampling(model, settings->fixed);
    cv_json_set_text(settings->fixed, "model", model->endpoint.deployment);
    json_object_update_recursive(settings->fixed, extra);
    return is_sound;
}

/* The headers do not depend on a quirk, so `headers` is NULL after the first time. */
static bool configure(CvModel *model, GPtrArray *headers, GError **error)
{
    g_autoptr(GPtrArray) unused_headers = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *source = g_strconcat(model->codec->name, ":", model->label, NULL);
    CvRequestSettings plain = model->settings;

    g_clear_pointer(&model->fixed_without_schema, json_decref);
    if (plain.output) {
        plain.output = NULL;
        make_fixed(model, &plain, unused_headers, NULL);
        model->fixed_without_schema = plain.fixed;
    }
    g_free(model->settings.source);
    model->settings.source = g_utf8_make_valid(source, -1);
    json_decref(model->settings.fixed);
    return make_fixed(model, &model->settings, headers ? headers : unused_headers, error);
}

static bool has_cap_of_its_own(const CvModel *model)
{
    const CvNode *extra = cv_model_option(&model->config, "extra_body");

    return model->settings.max_output_tokens > 0 || cv_node_get(extra, "max_tokens") ||
           cv_node_get(extra, "max_completion_tokens");
}

/* Anthropic's API requires a cap. */
static int64_t choose_default_cap(const CvModel *model, int64_t longest_reply)
{
    int64_t cap = longest_reply > 0 ? longest_reply : USUAL_OUTPUT_CAP;

    if (model->codec == &cv_codec_anthropic)
        return cap;
    if (model->codec != &cv_codec_openai_chat || !has_quirk(model, CV_QUIRK_WANTS_OUTPUT_CAP) ||
        has_cap_of_its_own(model))
        return 0;
    return MIN(cap, GREATEST_CHAT_OUTPUT_CAP);
}

void cv_adaptation_begin(CvModel *model, int64_t longest_reply, CvDiagnostics *diagnostics)
{
    CvRequestSettings *settings = &model->settings;
    const char *service = name_service(model);
    g_autoptr(GError) error = NULL;

    settings->is_compatible_server = strcmp(service, "openai") != 0;
    settings->quirks = cv_quirks_known(service, model->id);
    settings->default_output_cap = choose_default_cap(model, longest_reply);
    if (!configure(model, model->endpoint.headers, &error))
        cv_report_error(diagnostics, model->config.position, "%s: %s", model->label,
                        error->message);
}

static int64_t fit_cap_to_window(const CvModel *model, const CvPrompt *prompt)
{
    int64_t cap = model->settings.default_output_cap;
    int64_t window = model->context_tokens;

    if (cap == 0 || window == 0 || model->codec != &cv_codec_openai_chat)
        return cap;

    int64_t prompt_tokens = (int64_t)(cv_prompt_bytes(prompt) / FEWEST_BYTES_PER_TOKEN) +
                            (int64_t)(prompt->tools->len + 1) * TOKENS_PER_TOOL;

    return MIN(cap, MAX(window - prompt_tokens, window / LEAST_PART_OF_WINDOW));
}

static bool takes_schema(const CvModel *model, const CvPrompt *prompt)
{
    bool has_tools = prompt->tools->len > 0 || json_object_get(model->settings.fixed, "tools");

    return !has_quirk(model, CV_QUIRK_NO_SCHEMA) &&
           !(has_tools && has_quirk(model, CV_QUIRK_NO_SCHEMA_WITH_TOOLS));
}

static char *ask_for_schema_in_words(const char *system, const CvNode *output)
{
    g_autoptr(json_t) schema = cv_node_to_json(cv_node_get(output, "schema"));
    GString *text = g_string_new(system);

    cv_text_append_paragraph(text, "Give your final answer as JSON alone, in this schema:");
    cv_json_append(g_string_append_c(text, '\n'), schema);
    cv_text_append_paragraph(text, cv_node_get_text(output, "description"));
    return g_string_free(text, FALSE);
}

json_t *cv_adaptation_encode(const CvModel *model, const CvPrompt *prompt)
{
    CvRequestSettings settings = model->settings;
    CvPrompt sent = *prompt;
    g_autofree char *system = NULL;

    if (settings.output && !takes_schema(model, prompt)) {
        system = ask_for_schema_in_words(prompt->system, settings.output);
        sent.system = system;
        settings.output = NULL;
        settings.fixed = model->fixed_without_schema;
    }
    settings.default_output_cap = fit_cap_to_window(model, &sent);
    return model->codec->encode(&settings, &sent);
}

/* Returns the quirks in `shown` that are new for the model and would change its requests. */
static CvQuirks select_new(const CvModel *model, CvQuirks shown)
{
    CvQuirks quirks = shown & ~(model->settings.quirks | CV_QUIRK_SMALLER_OUTPUT_CAP);

    if (model->codec != &cv_codec_openai_chat)
        quirks &= QUIRKS_OF_ANY_API;
    if (!model->settings.output)
        quirks &= ~(CvQuirks)CV_QUIRK_NO_SCHEMA;
    if (model->codec != &cv_codec_openai_responses || !model->settings.is_compatible_server ||
        written_api(&model->config) || model->has_answered)
        quirks &= ~(CvQuirks)CV_QUIRK_NO_RESPONSES_API;
    return quirks;
}

/* Returns the bound in a message such as "must be less than or equal to 8192", or 0. */
static int64_t read_named_bound(const char *message)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "(?:less than or equal to|at most|\\d >) `?(\\d{4,7})\\b", message, G_REGEX_RAW, 0);

    return parts[0] && parts[1] ? g_ascii_strtoll(parts[1], NULL, 10) : 0;
}

/* If the window is known, the cap was fitted to it, and so cannot have caused an overflow. */
static bool lower_cap(CvModel *model, const CvFailure *failure)
{
    int64_t *cap = &model->settings.default_output_cap;
    int64_t bound = read_named_bound(failure->message);
    bool is_overflow = failure->kind == CV_FAILURE_OVERFLOW;

    if (*cap == 0 || has_cap_of_its_own(model) || (is_overflow && model->context_tokens > 0))
        return false;
    if (bound > 0 && bound < *cap)
        *cap = bound;
    else if (*cap / 2 >= LEAST_OUTPUT_CAP)
        *cap /= 2;
    else if (!is_overflow && model->codec == &cv_codec_openai_chat)
        *cap = 0;
    else
        return false;
    return true;
}

static bool adapt(CvModel *model, CvQuirks shown, const CvFailure *failure)
{
    CvQuirks quirks = select_new(model, shown);

    if (!quirks && !((shown & CV_QUIRK_SMALLER_OUTPUT_CAP) && lower_cap(model, failure)))
        return false;
    model->settings.quirks |= quirks;
    model->has_answered &= model->codec == cv_adaptation_choose_codec(model);
    model->codec = cv_adaptation_choose_codec(model);
    if (quirks & CV_QUIRK_WANTS_OUTPUT_CAP)
        model->settings.default_output_cap = choose_default_cap(model, 0);
    cv_model_endpoint_set_api(&model->endpoint, model->codec, &model->config, model->id);
    configure(model, NULL, NULL);
    model->revision++;
    return true;
}

/* A reply that is cut at a power of two, with no cap configured, has hit the server's own cap. */
static bool was_cut_by_server(const CvModel *model, unsigned revision, const CvReply *reply)
{
    int64_t tokens = reply->usage.output_tokens;

    return reply->stop == CV_STOP_LENGTH && model->settings.is_compatible_server &&
           !has_cap_of_its_own(model) && tokens >= LEAST_SERVER_CAP &&
           tokens <= GREATEST_SERVER_CAP && (tokens & (tokens - 1)) == 0 &&
           (revision != model->revision || !has_quirk(model, CV_QUIRK_WANTS_OUTPUT_CAP));
}

static CvQuirks find_shown(const CvModel *model, unsigned revision, const CvReply *reply)
{
    const CvFailure *failure = &reply->failure;

    if (failure->kind == CV_FAILURE_NONE)
        return was_cut_by_server(model, revision, reply) ? CV_QUIRK_WANTS_OUTPUT_CAP : 0;
    if (failure->kind == CV_FAILURE_RATE_LIMIT || failure->cause == CV_CAUSE_BAD_REPLY)
        return 0;
    return cv_quirks_shown_by(failure->message);
}

/* Tasks share a model and treat it as constant. What is learnt of it changes only here, on the
 * loop, and no request keeps a pointer to it. */
void cv_adaptation_learn(const CvModel *model, unsigned revision, CvReply *reply)
{
    CvModel *mutable_model = (CvModel *)model;
    CvFailure *failure = &reply->failure;
    CvQuirks shown = find_shown(model, revision, reply);

    mutable_model->has_answered |= revision == model->revision && failure->kind == CV_FAILURE_NONE;
    if (!shown || (revision == model->revision && !adapt(mutable_model, shown, failure)))
        return;
    cv_failure_set(failure, CV_FAILURE_TRANSIENT,
                   "the server cut the reply at its own cap of %" PRId64 " tokens",
                   reply->usage.output_tokens);
    failure->kind = CV_FAILURE_TRANSIENT;
    failure->cause = CV_CAUSE_QUIRK;
    failure->retry_after_ms = -1;
}
