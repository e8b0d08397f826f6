/* Requests to OpenAI's Chat Completions, and to the many servers that imitate it. */
#include <string.h>

#include "model/apis/generation.h"
#include "model/apis/history.h"
#include "model/apis/openai.h"
#include "model/apis/readers.h"
#include "model/apis/schemas.h"

enum {
    /* The API streams any number of calls, but refuses a history with more in one message. */
    MAX_CALLS_PER_MESSAGE = 128,
    MAX_ID_LENGTH = 40,
};

typedef struct {
    const CvRequestSettings *settings;
    json_t *messages;
    GHashTable *ids;
} Encoder;

static char *make_url(const char *base_url, const char *id G_GNUC_UNUSED)
{
    return g_strconcat(base_url, "/chat/completions", NULL);
}

/* Other servers know only the old name, which OpenAI's reasoning models refuse even by proxy. */
static const char *output_cap_name(const CvRequestSettings *settings)
{
    bool is_new = settings->generation >= CV_GENERATION(5, 0) || cv_openai_reasons(settings->id);

    return settings->is_compatible_server && !is_new ? "max_tokens" : "max_completion_tokens";
}

static void configure_sampling(const CvRequestSettings *settings, json_t *body)
{
    static const char *const usual_keys[] = {"temperature", "top_p", "frequency_penalty",
                                             "presence_penalty", NULL};
    static const char *const further_keys[] = {"top_k", "min_p", "typical_p", "repetition_penalty",
                                               NULL};
    bool is_mistral = settings->dialect == CV_DIALECT_MISTRAL;

    if (cv_openai_takes_sampling(settings))
        cv_codec_copy_numbers(settings, usual_keys, body);
    /* OpenAI and Mistral refuse a request with a field that they do not know. */
    if (settings->is_compatible_server && !is_mistral)
        cv_codec_copy_numbers(settings, further_keys, body);
    cv_codec_copy_number(settings, "seed", body, is_mistral ? "random_seed" : "seed");
}

static void configure_thinking(const CvRequestSettings *settings, json_t *body)
{
    cv_json_set_text(body, "reasoning_effort", cv_openai_effort(settings));
    if (settings->thinking.effort != CV_EFFORT_NONE)
        return;
    if (settings->dialect == CV_DIALECT_DEEPSEEK)
        json_object_set_new(body, "thinking", json_pack("{ss}", "type", "disabled"));
    else if (settings->dialect == CV_DIALECT_OLLAMA)
        cv_json_set_text(body, "reasoning_effort", "none");
    else if (settings->dialect == CV_DIALECT_MODEL_RUNNER)
        json_object_set_new(body, "chat_template_kwargs",
                            json_pack("{sb}", "enable_thinking", false));
}

static bool configure(CvRequestSettings *settings, GPtrArray *headers G_GNUC_UNUSED,
                      GError **error G_GNUC_UNUSED)
{
    json_t *body = settings->fixed;
    bool asks_for_usage = cv_node_boolean(cv_model_setting(settings->config, "track_usage"), true);

    settings->generation = cv_generation_of("gpt", settings->id);
    cv_json_set_text(body, "model", settings->id);
    json_object_set_new(body, "stream", json_true());
    if (asks_for_usage && settings->dialect != CV_DIALECT_MISTRAL)
        json_object_set_new(body, "stream_options", json_pack("{sb}", "include_usage", true));
    if (settings->max_output_tokens > 0)
        json_object_set_new(body, output_cap_name(settings),
                            json_integer(settings->max_output_tokens));
    configure_sampling(settings, body);
    configure_thinking(settings, body);
    cv_json_set_text(body, "service_tier",
                     cv_node_text(cv_model_option(settings->config, "service_tier")));
    if (settings->output)
        json_object_set_new(body, "response_format",
                            json_pack("{ss so}", "type", "json_schema", "json_schema",
                                      cv_openai_output_format(settings)));
    return true;
}

/* Takes `content`, and returns the borrowed message. */
static json_t *add_message(const Encoder *encoder, const char *role, json_t *content)
{
    json_t *message = json_pack("{ss so}", "role", role, "content", content);

    json_array_append_new(encoder->messages, message);
    return message;
}

/* Takes `content`. Mistral refuses a user's message straight after a tool's. */
static void add_user(const Encoder *encoder, json_t *content)
{
    if (encoder->settings->dialect == CV_DIALECT_MISTRAL &&
        cv_json_text_is(cv_codec_last(encoder->messages), "role", "tool"))
        add_message(encoder, "assistant", json_string("I have the results."));
    add_message(encoder, "user", content);
}

/* `state` may be NULL. DeepSeek wants its field even on a message that another model wrote. */
static json_t *add_assistant(const Encoder *encoder, const char *text, const json_t *state)
{
    json_t *message = add_message(encoder, "assistant", cv_json_text(text));

    if (encoder->settings->dialect == CV_DIALECT_DEEPSEEK)
        cv_json_set_text(message, "reasoning_content", "");
    json_object_set(message, "reasoning_content", json_object_get(state, "reasoning_content"));
    json_object_set(message, "reasoning_details", json_object_get(state, "reasoning_details"));
    return message;
}

/* Other servers may hide a meaning in their IDs, and so get them back as they are. */
static const char *fit_id(const Encoder *encoder, const char *id)
{
    static const CvIdRule mistral = {.min_length = 9, .max_length = 9, .punctuation = ""};
    static const CvIdRule openai = {
        .min_length = 1, .max_length = MAX_ID_LENGTH, .punctuation = "_-"};
    const CvRequestSettings *settings = encoder->settings;
    bool is_openai = !settings->is_compatible_server || settings->generation > 0;

    if (settings->dialect == CV_DIALECT_MISTRAL)
        return cv_history_fit_id(encoder->ids, id, &mistral);
    if (is_openai && strlen(id) > MAX_ID_LENGTH)
        return cv_history_fit_id(encoder->ids, id, &openai);
    return id;
}

/* Some servers parse the arguments of past calls, so what is no object goes back as {}. */
static json_t *encode_call(const CvToolCall *call, const char *id, json_t *extra)
{
    return json_pack("{ss ss s{ss so} sO*}", "id", id, "type", "function", "function", "name",
                     call->name, "arguments", cv_json_text(cv_history_arguments_text(call)),
                     "extra_content", json_is_object(extra) ? extra : NULL);
}

static json_t *encode_image(const CvImage *image)
{
    return json_pack("{ss s{so}}", "type", "image_url", "image_url", "url",
                     cv_history_image_url(image));
}

static void add_images(const Encoder *encoder, CvMessage *const *results, size_t count)
{
    g_autoptr(json_t) parts = json_array();

    for (size_t i = 0; i < count; i++)
        cv_history_append_images(encoder->settings, results[i], encode_image, parts);
    if (json_array_size(parts) == 0)
        return;
    json_array_insert_new(parts, 0,
                          json_pack("{ss ss}", "type", "text", "text", CV_IMAGES_INTRODUCTION));
    add_user(encoder, g_steal_pointer(&parts));
}

/* `results` holds a message for each of the reply's calls. */
static void add_reply(const Encoder *encoder, const CvMessage *reply, CvMessage *const *results)
{
    g_autoptr(json_t) state = cv_history_state(encoder->settings, reply);
    const json_t *extras = json_object_get(state, "extra_content");
    json_t *group = NULL;

    /* Mistral refuses a message with nothing in it. */
    if (reply->call_count == 0 &&
        (*reply->text || encoder->settings->dialect != CV_DIALECT_MISTRAL))
        add_assistant(encoder, reply->text, state);
    for (size_t i = 0; i < reply->call_count; i++) {
        const char *id = fit_id(encoder, reply->calls[i].id);

        if (i % MAX_CALLS_PER_MESSAGE == 0) {
            const char *text = i == 0 && *reply->text ? reply->text : NULL;

            group = json_array();
            json_object_set_new(add_assistant(encoder, text, state), "tool_calls", group);
        }
        json_array_append_new(group, encode_call(&reply->calls[i], id, json_array_get(extras, i)));

        json_t *text = cv_history_result_text(encoder->settings, results[i]);

        cv_json_set_text(add_message(encoder, "tool", text), "tool_call_id", id);
    }
    add_images(encoder, results, reply->call_count);
}

static json_t *encode_messages(const CvRequestSettings *settings, const CvPrompt *prompt)
{
    CvMessage *const *history = (CvMessage *const *)prompt->history->pdata;
    g_autoptr(GHashTable) ids = cv_history_ids_new();
    Encoder encoder = {settings, json_array(), ids};

    if (*prompt->system)
        add_message(&encoder, "system", cv_json_text(prompt->system));
    for (size_t i = 0; i < prompt->history->len; i += 1 + history[i]->call_count) {
        if (history[i]->role == CV_ROLE_ASSISTANT)
            add_reply(&encoder, history[i], history + i + 1);
        else
            add_user(&encoder, cv_json_text(history[i]->text));
    }
    return encoder.messages;
}

static json_t *encode_tools(const GPtrArray *specs)
{
    json_t *tools = json_array();

    for (guint i = 0; i < specs->len; i++) {
        const CvToolSpec *spec = specs->pdata[i];

        json_array_append_new(tools, json_pack("{ss s{ss ss so}}", "type", "function", "function",
                                               "name", spec->name, "description", spec->description,
                                               "parameters", cv_schema_of_tool(spec)));
    }
    return tools;
}

static json_t *encode(const CvRequestSettings *settings, const CvPrompt *prompt)
{
    json_t *body = json_copy(settings->fixed);

    if (prompt->tools->len > 0) {
        json_object_set_new(body, "tools", encode_tools(prompt->tools));
        cv_openai_set_parallel(settings, body);
    }
    json_object_set_new(body, "messages", encode_messages(settings, prompt));
    return body;
}

const CvCodec cv_codec_openai_chat = {
    .name = "chat",
    .make_url = make_url,
    .key_header = "Authorization: Bearer ",
    .configure = configure,
    .encode = encode,
    .reader = &cv_reader_openai_chat,
};
