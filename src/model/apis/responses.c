/* Requests to OpenAI's Responses API. The server stores nothing, so each has the whole history. */
#include "base/text.h"
#include "model/apis/generation.h"
#include "model/apis/history.h"
#include "model/apis/openai.h"
#include "model/apis/readers.h"
#include "model/apis/schemas.h"

enum {
    MIN_OUTPUT_TOKENS = 16
};

typedef struct {
    const CvRequestSettings *settings;
    json_t *input;
    GHashTable *ids;
} Encoder;

static char *make_url(const char *base_url, const char *id G_GNUC_UNUSED)
{
    return g_strconcat(base_url, "/responses", NULL);
}

static void configure_reasoning(const CvRequestSettings *settings, json_t *body)
{
    const char *effort = cv_openai_effort(settings);
    bool reasons = cv_openai_reasons(settings->id);

    if (effort)
        cv_json_set_text(cv_codec_section(body, "reasoning"), "effort", effort);
    if (reasons && settings->thinking.effort != CV_EFFORT_UNSET && g_strcmp0(effort, "none") != 0)
        cv_json_set_text(cv_codec_section(body, "reasoning"), "summary", "auto");
    if (reasons)
        json_object_set_new(body, "include", json_pack("[s]", "reasoning.encrypted_content"));
}

static bool configure(CvRequestSettings *settings, GPtrArray *headers G_GNUC_UNUSED,
                      GError **error G_GNUC_UNUSED)
{
    static const char *const sampling_keys[] = {"temperature", "top_p", NULL};
    json_t *body = settings->fixed;

    settings->generation = cv_generation_of("gpt", settings->id);
    cv_json_set_text(body, "model", settings->id);
    json_object_set_new(body, "stream", json_true());
    json_object_set_new(body, "store", json_false());
    if (settings->max_output_tokens > 0)
        json_object_set_new(body, "max_output_tokens",
                            json_integer(MAX(settings->max_output_tokens, MIN_OUTPUT_TOKENS)));
    if (cv_openai_takes_sampling(settings))
        cv_codec_copy_numbers(settings, sampling_keys, body);
    configure_reasoning(settings, body);
    cv_json_set_text(body, "service_tier",
                     cv_node_text(cv_model_option(settings->config, "service_tier")));
    if (settings->output) {
        json_t *format = cv_openai_output_format(settings);

        cv_json_set_text(format, "type", "json_schema");
        json_object_set_new(cv_codec_section(body, "text"), "format", format);
    }
    return true;
}

/* Takes `content`. */
static void add_message(const Encoder *encoder, const char *role, json_t *content)
{
    json_array_append_new(encoder->input, json_pack("{ss ss so}", "type", "message", "role", role,
                                                    "content", content));
}

static json_t *encode_image(const CvImage *image)
{
    return json_pack("{ss so ss}", "type", "input_image", "image_url", cv_history_image_url(image),
                     "detail", "auto");
}

static json_t *encode_content(const CvRequestSettings *settings, const CvMessage *message)
{
    return cv_history_content(settings, message, "input_text", encode_image);
}

/* Completes `item` as the call, and returns the owned item that answers it. */
static json_t *pair_call(const Encoder *encoder, json_t *item, const CvToolCall *call,
                         const CvMessage *result)
{
    static const CvIdRule rule = {.min_length = 1, .max_length = 64, .punctuation = "_-"};
    const char *id = cv_history_fit_id(encoder->ids, call->id, &rule);

    cv_json_set_text(item, "call_id", id);
    cv_json_set_text(item, "name", call->name);
    cv_json_set_text(item, "arguments", cv_history_arguments_text(call));
    return json_pack("{ss ss so}", "type", "function_call_output", "call_id", id, "output",
                     encode_content(encoder->settings, result));
}

/* Makes default items for a reply with no stored state: a blank item for each call. */
static json_t *outline_of(const CvMessage *reply)
{
    json_t *items = json_array();

    for (size_t i = 0; i < reply->call_count; i++)
        json_array_append_new(items, json_pack("{ss}", "type", "function_call"));
    return items;
}

/* `results` holds a message for each of the reply's calls. */
static void add_reply(const Encoder *encoder, const CvMessage *reply, CvMessage *const *results)
{
    g_autoptr(json_t) kept = cv_history_state(encoder->settings, reply);
    g_autoptr(json_t) items = kept ? json_incref(kept) : outline_of(reply);
    g_autoptr(json_t) outputs = json_array();

    if (!kept && !cv_text_is_blank(reply->text))
        add_message(encoder, "assistant", cv_json_text(reply->text));
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        size_t call = json_array_size(outputs);
        bool is_call = cv_json_text_is(item, "type", "function_call");

        if (is_call && call == reply->call_count)
            continue;
        if (is_call)
            json_array_append_new(outputs,
                                  pair_call(encoder, item, &reply->calls[call], results[call]));
        json_array_append(encoder->input, item);
    }
    json_array_extend(encoder->input, outputs);
}

static json_t *encode_input(const CvRequestSettings *settings, const CvPrompt *prompt)
{
    CvMessage *const *history = (CvMessage *const *)prompt->history->pdata;
    g_autoptr(GHashTable) ids = cv_history_ids_new();
    Encoder encoder = {settings, json_array(), ids};

    for (size_t i = 0; i < prompt->history->len; i += 1 + history[i]->call_count) {
        if (history[i]->role == CV_ROLE_ASSISTANT)
            add_reply(&encoder, history[i], history + i + 1);
        else
            add_message(&encoder, "user", encode_content(settings, history[i]));
    }
    return encoder.input;
}

/* A tool is strict unless it says otherwise, and the model then invents optional arguments. */
static json_t *encode_tools(const GPtrArray *specs)
{
    json_t *tools = json_array();

    for (guint i = 0; i < specs->len; i++) {
        const CvToolSpec *spec = specs->pdata[i];

        json_array_append_new(tools,
                              json_pack("{ss ss ss so sb}", "type", "function", "name", spec->name,
                                        "description", spec->description, "parameters",
                                        cv_schema_of_tool(spec), "strict", false));
    }
    return tools;
}

static json_t *encode(const CvRequestSettings *settings, const CvPrompt *prompt)
{
    json_t *body = json_copy(settings->fixed);

    if (*prompt->system)
        cv_json_set_text(body, "instructions", prompt->system);
    if (prompt->tools->len > 0) {
        json_object_set_new(body, "tools", encode_tools(prompt->tools));
        cv_openai_set_parallel(settings, body);
    }
    json_object_set_new(body, "input", encode_input(settings, prompt));
    return body;
}

const CvCodec cv_codec_openai_responses = {
    .name = "responses",
    .make_url = make_url,
    .key_header = "Authorization: Bearer ",
    .configure = configure,
    .encode = encode,
    .reader = &cv_reader_openai_responses,
};
