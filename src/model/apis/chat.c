/* Requests to OpenAI's Chat Completions, and to the many servers that imitate it. */
#include <string.h>

#include "base/text.h"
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

static bool has_quirk(const CvRequestSettings *settings, CvQuirk quirk)
{
    return (settings->quirks & quirk) != 0;
}

/* Other servers know only `max_tokens`, which OpenAI's reasoning models refuse even by proxy. */
static const char *output_cap_name(const CvRequestSettings *settings)
{
    bool is_new = settings->generation >= CV_GENERATION(5, 0) || cv_openai_reasons(settings->id) ||
                  has_quirk(settings, CV_QUIRK_MAX_COMPLETION_TOKENS);

    return settings->is_compatible_server && !is_new ? "max_tokens" : "max_completion_tokens";
}

static void configure_sampling(const CvRequestSettings *settings, json_t *body)
{
    static const char *const usual_keys[] = {"temperature", "top_p", "frequency_penalty",
                                             "presence_penalty", NULL};
    static const char *const further_keys[] = {"top_k", "min_p", "typical_p", "repetition_penalty",
                                               NULL};

    if (cv_openai_takes_sampling(settings))
        cv_codec_copy_numbers(settings, usual_keys, body);
    if (!has_quirk(settings, CV_QUIRK_ONLY_OPENAI_SAMPLING))
        cv_codec_copy_numbers(settings, further_keys, body);
    cv_codec_copy_number(settings, "seed", body,
                         has_quirk(settings, CV_QUIRK_RANDOM_SEED) ? "random_seed" : "seed");
}

static void configure_thinking(const CvRequestSettings *settings, json_t *body)
{
    cv_json_set_text(body, "reasoning_effort", cv_openai_effort(settings));
    if (settings->thinking.effort != CV_EFFORT_NONE)
        return;
    if (has_quirk(settings, CV_QUIRK_THINKING_SWITCH))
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
    if (asks_for_usage && !has_quirk(settings, CV_QUIRK_NO_STREAM_OPTIONS))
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

/* Returns the owned content as a list of parts. */
static json_t *as_parts(json_t *content)
{
    return json_is_array(content) ? json_copy(content)
                                  : json_pack("[{ss sO}]", "type", "text", "text", content);
}

/* Returns the owned content that holds both. */
static json_t *join_contents(json_t *first, json_t *second)
{
    if (json_is_string(first) && json_is_string(second))
        return json_sprintf("%s\n\n%s", json_string_value(first), json_string_value(second));

    g_autoptr(json_t) more = as_parts(second);
    json_t *parts = as_parts(first);

    json_array_extend(parts, more);
    return parts;
}

/* Takes `content`. */
static void add_user(const Encoder *encoder, json_t *content)
{
    json_t *last = cv_codec_last(encoder->messages);
    bool must_alternate = has_quirk(encoder->settings, CV_QUIRK_ALTERNATING_ROLES);

    if (must_alternate && cv_json_text_is(last, "role", "user")) {
        json_object_set_new(last, "content",
                            join_contents(json_object_get(last, "content"), content));
        json_decref(content);
        return;
    }
    if (must_alternate && cv_json_text_is(last, "role", "tool"))
        add_message(encoder, "assistant", json_string("I have the results."));
    add_message(encoder, "user", content);
}

/* Mistral's thinking is a part of the content, ahead of the text. */
static void add_thinking(json_t *message, const json_t *state)
{
    json_t *text = json_object_get(message, "content");
    json_t *parts = json_pack("[{ss s[{ss sO}] sO*}]", "type", "thinking", "thinking", "type",
                              "text", "text", json_object_get(state, "thinking"), "signature",
                              json_object_get(state, "signature"));

    if (json_string_length(text) > 0)
        json_array_append_new(parts, json_pack("{ss sO}", "type", "text", "text", text));
    json_object_set_new(message, "content", parts);
}

/* `state` may be NULL. Reasoning goes back in the form in which it came. */
static json_t *add_assistant(const Encoder *encoder, const char *text, const json_t *state)
{
    static const char *const keys[] = {"reasoning_content", "reasoning", "reasoning_details"};
    json_t *message = add_message(encoder, "assistant", cv_json_text(text));

    if (has_quirk(encoder->settings, CV_QUIRK_NO_PAST_REASONING))
        return message;
    /* Such a server wants the member even on a message that another model wrote. */
    if (has_quirk(encoder->settings, CV_QUIRK_REQUIRES_REASONING_CONTENT))
        cv_json_set_text(message, "reasoning_content", "");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set(message, keys[i], json_object_get(state, keys[i]));
    if (json_object_get(state, "thinking"))
        add_thinking(message, state);
    return message;
}

/* Other servers may encode data in their call IDs, so those IDs are sent back unchanged. */
static const char *fit_id(const Encoder *encoder, const char *id)
{
    static const CvIdRule mistral = {.min_length = 9, .max_length = 9, .punctuation = ""};
    static const CvIdRule openai = {
        .min_length = 1, .max_length = MAX_ID_LENGTH, .punctuation = "_-"};
    const CvRequestSettings *settings = encoder->settings;
    bool is_openai = !settings->is_compatible_server || settings->generation > 0;

    if (has_quirk(settings, CV_QUIRK_NINE_CHARACTER_IDS))
        return cv_history_fit_id(encoder->ids, id, &mistral);
    if (is_openai && strlen(id) > MAX_ID_LENGTH)
        return cv_history_fit_id(encoder->ids, id, &openai);
    return id;
}

/* Some servers parse the arguments of past calls, so anything but an object is sent as {}. */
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

    /* Mistral, Moonshot and gateways to Claude refuse a message with nothing in it. */
    if (reply->call_count == 0 && !cv_text_is_blank(reply->text))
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
            add_user(&encoder, cv_history_content(settings, history[i], "text", encode_image));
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
        if (has_quirk(settings, CV_QUIRK_NO_REASONING_WITH_TOOLS))
            cv_json_set_text(body, "reasoning_effort", "none");
    }
    if (settings->default_output_cap > 0)
        json_object_set_new(body, output_cap_name(settings),
                            json_integer(settings->default_output_cap));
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
