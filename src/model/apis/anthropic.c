/* Requests to Anthropic's Messages API. */
#include "base/text.h"
#include "model/apis/anthropic_settings.h"
#include "model/apis/history.h"
#include "model/apis/readers.h"
#include "model/apis/schemas.h"

typedef struct {
    const CvRequestSettings *settings;
    json_t *messages;
    GHashTable *ids;
} Encoder;

/* People write the base URL both with and without the version. */
static char *make_url(const char *base_url, const char *id G_GNUC_UNUSED)
{
    return g_strconcat(base_url, g_str_has_suffix(base_url, "/v1") ? "" : "/v1", "/messages", NULL);
}

/* Returns owned blocks: one, or none for blank text, which the API refuses. */
static json_t *text_blocks(const char *text)
{
    if (cv_text_is_blank(text))
        return json_array();
    return json_pack("[{ss so}]", "type", "text", "text", cv_json_text(text));
}

/* Consecutive blocks of one role share a message, so all tool results of a reply stay together,
 * ahead of any notice. An empty message is left out. */
static void add_blocks(const Encoder *encoder, const char *role, json_t *blocks)
{
    json_t *last = cv_codec_last(encoder->messages);

    if (cv_json_text_is(last, "role", role))
        json_array_extend(json_object_get(last, "content"), blocks);
    else if (json_array_size(blocks) > 0)
        json_array_append_new(encoder->messages,
                              json_pack("{ss sO}", "role", role, "content", blocks));
}

static json_t *encode_image(const CvImage *image)
{
    return json_pack("{ss s{ss ss ss}}", "type", "image", "source", "type", "base64", "media_type",
                     image->media_type, "data", image->base64);
}

static json_t *encode_content(const CvRequestSettings *settings, const CvMessage *result)
{
    g_autoptr(json_t) text = cv_history_result_text(settings, result);
    g_autoptr(json_t) images = json_array();

    cv_history_append_images(settings, result, encode_image, images);
    if (json_array_size(images) == 0)
        return g_steal_pointer(&text);

    json_t *blocks = text_blocks(json_string_value(text));

    json_array_extend(blocks, images);
    return blocks;
}

static void pair_call(const Encoder *encoder, const CvToolCall *call, const CvMessage *result,
                      json_t *blocks, json_t *answers)
{
    static const CvIdRule rule = {.min_length = 1, .max_length = 64, .punctuation = "_-"};
    const char *id = cv_history_fit_id(encoder->ids, call->id, &rule);

    json_array_append_new(blocks, json_pack("{ss ss ss so}", "type", "tool_use", "id", id, "name",
                                            call->name, "input", cv_history_arguments(call)));
    json_array_append_new(answers,
                          json_pack("{ss ss so sb}", "type", "tool_result", "tool_use_id", id,
                                    "content", encode_content(encoder->settings, result),
                                    "is_error", result->is_error));
}

/* `results` holds a message for each of the reply's calls. */
static void add_reply(const Encoder *encoder, const CvMessage *reply, CvMessage *const *results)
{
    g_autoptr(json_t) kept = cv_history_state(encoder->settings, reply);
    g_autoptr(json_t) blocks = text_blocks(kept ? "" : reply->text);
    g_autoptr(json_t) answers = json_array();

    for (size_t i = 0; i < json_array_size(kept); i++) {
        size_t call = json_array_size(answers);

        if (!json_is_null(json_array_get(kept, i)))
            json_array_append(blocks, json_array_get(kept, i));
        else if (call < reply->call_count)
            pair_call(encoder, &reply->calls[call], results[call], blocks, answers);
    }
    for (size_t call = json_array_size(answers); call < reply->call_count; call++)
        pair_call(encoder, &reply->calls[call], results[call], blocks, answers);
    add_blocks(encoder, "assistant", blocks);
    add_blocks(encoder, "user", answers);
}

static json_t *encode_messages(const CvRequestSettings *settings, const CvPrompt *prompt)
{
    CvMessage *const *history = (CvMessage *const *)prompt->history->pdata;
    g_autoptr(GHashTable) ids = cv_history_ids_new();
    Encoder encoder = {settings, json_array(), ids};

    for (size_t i = 0; i < prompt->history->len; i += 1 + history[i]->call_count) {
        if (history[i]->role == CV_ROLE_ASSISTANT) {
            add_reply(&encoder, history[i], history + i + 1);
        } else {
            g_autoptr(json_t) text = cv_history_result_text(settings, history[i]);
            g_autoptr(json_t) blocks = text_blocks(json_string_value(text));

            cv_history_append_images(settings, history[i], encode_image, blocks);
            add_blocks(&encoder, "user", blocks);
        }
    }
    return encoder.messages;
}

static json_t *encode_tools(const GPtrArray *specs)
{
    json_t *tools = json_array();

    for (guint i = 0; i < specs->len; i++) {
        const CvToolSpec *spec = specs->pdata[i];

        json_array_append_new(tools, json_pack("{ss ss so}", "name", spec->name, "description",
                                               spec->description, "input_schema",
                                               cv_schema_of_tool(spec)));
    }
    return tools;
}

/* Asks for everything up to the end of `blocks` to be cached. Returns false if it is empty. */
static bool mark_for_cache(json_t *blocks)
{
    return json_object_set_new(cv_codec_last(blocks), "cache_control",
                               json_pack("{ss}", "type", "ephemeral")) == 0;
}

static json_t *encode(const CvRequestSettings *settings, const CvPrompt *prompt)
{
    bool parallel =
        cv_node_boolean(cv_model_setting(settings->config, "parallel_tool_calls"), true);
    g_autoptr(json_t) system = text_blocks(prompt->system);
    g_autoptr(json_t) tools = encode_tools(prompt->tools);
    json_t *messages = encode_messages(settings, prompt);
    json_t *body = json_copy(settings->fixed);

    /* Cache both the prefix that all tasks of an agent share and this task's history. */
    if (mark_for_cache(system))
        json_object_set(body, "system", system);
    else
        mark_for_cache(tools);
    mark_for_cache(json_object_get(cv_codec_last(messages), "content"));

    if (prompt->tools->len > 0)
        json_object_set(body, "tools", tools);
    if (prompt->tools->len > 0 && !parallel)
        json_object_set_new(
            body, "tool_choice",
            json_pack("{ss sb}", "type", "auto", "disable_parallel_tool_use", true));
    json_object_set_new(body, "messages", messages);
    return body;
}

const CvCodec cv_codec_anthropic = {
    .name = "anthropic",
    .make_url = make_url,
    .key_header = "x-api-key: ",
    .configure = cv_anthropic_configure,
    .encode = encode,
    .reader = &cv_reader_anthropic,
};
