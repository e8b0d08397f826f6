/* Anthropic's Messages API. */
#include <string.h>

#include "base/text.h"
#include "model/codec.h"

/* The API requires a cap. */
enum {
    DEFAULT_MAX_TOKENS = 32000
};

typedef struct {
    json_t *opening;     /* as content_block_start gave it */
    GString *text;       /* of a text or a thinking block */
    GString *signature;  /* of a thinking block */
    CvPartialCall *call; /* of a tool_use block */
} Block;

typedef struct {
    GPtrArray *blocks;
    GHashTable *by_index;
    int64_t fresh_input_tokens;
} Stream;

/* People write the base URL both with and without the version. */
static char *make_url(const char *base_url)
{
    return g_strconcat(base_url, g_str_has_suffix(base_url, "/v1") ? "" : "/v1", "/messages", NULL);
}

/* The API refuses a text block that is blank. */
static void append_text(json_t *blocks, const char *text)
{
    if (!cv_text_is_blank(text))
        json_array_append_new(blocks,
                              json_pack("{ss so}", "type", "text", "text", cv_json_text(text)));
}

static json_t *encode_call(const CvToolCall *call)
{
    return json_pack("{ss ss ss so}", "type", "tool_use", "id", call->id, "name", call->name,
                     "input", cv_json_object_or_empty(call->arguments));
}

/* The state of a message that has thinking is its blocks in their order, which must be kept, with
 * a null for each call. */
static json_t *encode_assistant(const CvMessage *message)
{
    const char *state = message->provider_state ? message->provider_state : "[]";
    g_autoptr(json_t) kept = cv_json_parse(state, strlen(state), NULL);
    json_t *blocks = json_array();
    size_t next_call = 0;

    if (json_array_size(kept) == 0)
        append_text(blocks, message->text);
    for (size_t i = 0; i < json_array_size(kept); i++) {
        if (!json_is_null(json_array_get(kept, i)))
            json_array_append(blocks, json_array_get(kept, i));
        else if (next_call < message->call_count)
            json_array_append_new(blocks, encode_call(&message->calls[next_call++]));
    }
    while (next_call < message->call_count)
        json_array_append_new(blocks, encode_call(&message->calls[next_call++]));
    return blocks;
}

static json_t *encode_blocks(const CvMessage *message)
{
    if (message->role == CV_ROLE_ASSISTANT)
        return encode_assistant(message);
    if (message->role == CV_ROLE_TOOL)
        return json_pack("[{ss ss so sb}]", "type", "tool_result", "tool_use_id", message->call_id,
                         "content", cv_json_text(message->text), "is_error", message->is_error);

    json_t *blocks = json_array();

    append_text(blocks, message->text);
    return blocks;
}

static json_t *last_item(const json_t *array)
{
    return json_array_get(array, json_array_size(array) - 1);
}

/* Neighbours of one role share a message, so all results of a reply stand together, ahead of a
 * notice. A message with nothing in it is left out. */
static json_t *encode_messages(const GPtrArray *history)
{
    json_t *messages = json_array();

    for (guint i = 0; i < history->len; i++) {
        const CvMessage *message = history->pdata[i];
        const char *role = message->role == CV_ROLE_ASSISTANT ? "assistant" : "user";
        g_autoptr(json_t) blocks = encode_blocks(message);

        if (cv_json_text_is(last_item(messages), "role", role))
            json_array_extend(json_object_get(last_item(messages), "content"), blocks);
        else if (json_array_size(blocks) > 0)
            json_array_append_new(messages, json_pack("{ss sO}", "role", role, "content", blocks));
    }
    return messages;
}

static json_t *encode_tools(const GPtrArray *specs)
{
    json_t *tools = json_array();

    for (guint i = 0; i < specs->len; i++) {
        const CvToolSpec *spec = specs->pdata[i];

        json_array_append_new(tools,
                              json_pack("{ss ss sO}", "name", spec->name, "description",
                                        spec->description, "input_schema", spec->parameters));
    }
    return tools;
}

/* Asks for everything up to the end of `blocks` to be cached. Returns false if it is empty. */
static bool mark_for_cache(json_t *blocks)
{
    return json_object_set_new(last_item(blocks), "cache_control",
                               json_pack("{ss}", "type", "ephemeral")) == 0;
}

static int64_t choose_max_tokens(const CvRequestSettings *settings)
{
    if (settings->max_output_tokens > 0)
        return settings->max_output_tokens;
    return settings->known_output_cap > 0 ? settings->known_output_cap : DEFAULT_MAX_TOKENS;
}

static json_t *encode(const CvRequestSettings *settings, const CvPrompt *prompt)
{
    static const char *const sampling_keys[] = {"temperature", "top_p", NULL};
    bool parallel =
        cv_node_boolean(cv_model_setting(settings->config, "parallel_tool_calls"), true);
    g_autoptr(json_t) system = json_array();
    g_autoptr(json_t) tools = encode_tools(prompt->tools);
    json_t *messages = encode_messages(prompt->history);
    json_t *body = json_pack("{so sb sI}", "model", cv_json_text(settings->id), "stream", true,
                             "max_tokens", (json_int_t)choose_max_tokens(settings));

    append_text(system, prompt->system);
    /* One mark ends the prefix that all tasks of an agent share, the other this task's history. */
    if (mark_for_cache(system))
        json_object_set(body, "system", system);
    else
        mark_for_cache(tools);
    mark_for_cache(json_object_get(last_item(messages), "content"));

    cv_codec_copy_numbers(settings, sampling_keys, body);
    if (prompt->tools->len > 0)
        json_object_set(body, "tools", tools);
    if (prompt->tools->len > 0 && !parallel)
        json_object_set_new(
            body, "tool_choice",
            json_pack("{ss sb}", "type", "auto", "disable_parallel_tool_use", true));
    json_object_set_new(body, "messages", messages);
    return body;
}

static void free_block(void *data)
{
    Block *block = data;

    json_decref(block->opening);
    g_string_free(block->text, TRUE);
    g_string_free(block->signature, TRUE);
    g_free(block);
}

static void *state_new(void)
{
    Stream *stream = g_new0(Stream, 1);

    stream->blocks = g_ptr_array_new_with_free_func(free_block);
    stream->by_index = g_hash_table_new(NULL, NULL);
    return stream;
}

static void state_free(void *state)
{
    Stream *stream = state;

    g_ptr_array_unref(stream->blocks);
    g_hash_table_unref(stream->by_index);
    g_free(stream);
}

static void keep(GString *out, const json_t *piece)
{
    if (json_is_string(piece))
        g_string_append_len(out, json_string_value(piece), (gssize)json_string_length(piece));
}

/* The opening of a block and its deltas use the same field names. */
static void decode_fields(Block *block, const json_t *fields, CvReply *reply)
{
    const json_t *text = json_object_get(fields, "text");
    const json_t *thinking = json_object_get(fields, "thinking");

    cv_reply_add_text(reply, CV_CHANNEL_TEXT, text);
    cv_reply_add_text(reply, CV_CHANNEL_REASONING, thinking);
    keep(block->text, text ? text : thinking);
    keep(block->signature, json_object_get(fields, "signature"));
    if (block->call)
        cv_partial_call_add_arguments(block->call, json_object_get(fields, "partial_json"));
}

static Block *open_block(Stream *stream, const json_t *opening, CvReply *reply)
{
    Block *block = g_new(Block, 1);

    *block = (Block){json_deep_copy(opening), g_string_new(NULL), g_string_new(NULL), NULL};
    g_ptr_array_add(stream->blocks, block);
    if (cv_json_text_is(opening, "type", "tool_use")) {
        block->call = cv_reply_add_call(reply);
        block->call->id = g_strdup(cv_json_get_text(opening, "id"));
        block->call->name = g_strdup(cv_json_get_text(opening, "name"));
    }
    decode_fields(block, opening, reply);
    return block;
}

/* The opening's input is a placeholder, but some proxies put the whole of it there. */
static void close_block(const Block *block)
{
    if (block->call && block->call->arguments->len == 0)
        cv_partial_call_add_arguments(block->call, json_object_get(block->opening, "input"));
}

static void keep_thinking(const Stream *stream, CvReply *reply)
{
    g_autoptr(json_t) kept = json_array();
    bool has_thinking = false;

    for (guint i = 0; i < stream->blocks->len; i++) {
        const Block *block = stream->blocks->pdata[i];
        bool is_redacted = cv_json_text_is(block->opening, "type", "redacted_thinking");

        has_thinking |= is_redacted || block->signature->len > 0;
        if (block->call)
            json_array_append_new(kept, json_null());
        else if (is_redacted)
            json_array_append(kept, block->opening);
        else if (block->signature->len > 0)
            json_array_append_new(kept, json_pack("{ss ss% ss}", "type", "thinking", "thinking",
                                                  block->text->str, block->text->len, "signature",
                                                  block->signature->str));
        else if (cv_json_text_is(block->opening, "type", "text"))
            append_text(kept, block->text->str);
    }
    if (has_thinking && !reply->provider_state)
        reply->provider_state = g_steal_pointer(&kept);
}

void cv_anthropic_read_usage(const json_t *usage, int64_t *fresh_input_tokens, CvUsage *counts)
{
    cv_codec_read_count(usage, "input_tokens", fresh_input_tokens);
    cv_codec_read_count(usage, "cache_read_input_tokens", &counts->cache_read_tokens);
    cv_codec_read_count(usage, "cache_creation_input_tokens", &counts->cache_write_tokens);
    cv_codec_read_count(usage, "output_tokens", &counts->output_tokens);
    counts->input_tokens =
        *fresh_input_tokens + counts->cache_read_tokens + counts->cache_write_tokens;
}

static void decode_usage(Stream *stream, const json_t *usage, CvReply *reply)
{
    reply->is_metered |= json_is_object(usage);
    cv_anthropic_read_usage(usage, &stream->fresh_input_tokens, &reply->usage);
}

static CvStop stop_of(const char *reason)
{
    if (strcmp(reason, "max_tokens") == 0 || strcmp(reason, "model_context_window_exceeded") == 0)
        return CV_STOP_LENGTH;
    if (strcmp(reason, "refusal") == 0 || strcmp(reason, "schema_enforcement_failed") == 0)
        return CV_STOP_REJECTED;
    return CV_STOP_END;
}

static void decode_message_delta(Stream *stream, const json_t *event, CvReply *reply)
{
    const char *reason = cv_json_get_text(json_object_get(event, "delta"), "stop_reason");

    decode_usage(stream, json_object_get(event, "usage"), reply);
    if (reason && reply->stop == CV_STOP_NONE) {
        cv_reply_set_stop(reply, stop_of(reason), reason);
        keep_thinking(stream, reply);
    }
}

static void decode(void *state, const json_t *event, CvReply *reply)
{
    Stream *stream = state;
    void *index = GINT_TO_POINTER((int)cv_json_get_integer(event, "index", -1));
    Block *block = g_hash_table_lookup(stream->by_index, index);

    if (block && cv_json_text_is(event, "type", "content_block_delta"))
        decode_fields(block, json_object_get(event, "delta"), reply);
    else if (cv_json_text_is(event, "type", "content_block_start"))
        g_hash_table_insert(stream->by_index, index,
                            open_block(stream, json_object_get(event, "content_block"), reply));
    else if (block && cv_json_text_is(event, "type", "content_block_stop"))
        close_block(block);
    else if (cv_json_text_is(event, "type", "message_start"))
        decode_usage(stream, json_object_get(json_object_get(event, "message"), "usage"), reply);
    else if (cv_json_text_is(event, "type", "message_delta"))
        decode_message_delta(stream, event, reply);
    else if (cv_json_text_is(event, "type", "message_stop"))
        reply->is_closed = true;
}

const CvCodec cv_codec_anthropic = {
    .make_url = make_url,
    .key_header = "x-api-key: ",
    .fixed_header = "anthropic-version: 2023-06-01",
    .encode = encode,
    .state_new = state_new,
    .state_free = state_free,
    .decode = decode,
};
