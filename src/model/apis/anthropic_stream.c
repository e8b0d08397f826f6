/* The events of Anthropic's Messages API. */
#include <string.h>

#include "base/text.h"
#include "model/apis/readers.h"
#include "model/ending.h"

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

/* The opening of a block and its deltas use the same field names. */
static void decode_fields(Block *block, const json_t *fields, CvReply *reply)
{
    const json_t *text = json_object_get(fields, "text");
    const json_t *thinking = json_object_get(fields, "thinking");

    cv_reply_add_text(reply, CV_CHANNEL_TEXT, text);
    cv_reply_add_text(reply, CV_CHANNEL_REASONING, thinking);
    cv_json_append_content(block->text, text ? text : thinking);
    cv_json_append_content(block->signature, json_object_get(fields, "signature"));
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

/* The `input` of content_block_start is a placeholder, but some proxies put all arguments there. */
static void close_block(const Block *block)
{
    if (block->call && block->call->arguments->len == 0)
        cv_partial_call_add_arguments(block->call, json_object_get(block->opening, "input"));
}

static bool is_redacted(const Block *block)
{
    return cv_json_text_is(block->opening, "type", "redacted_thinking");
}

static bool is_blank(const GString *text)
{
    return strlen(text->str) == text->len && cv_text_is_blank(text->str);
}

/* Returns the owned block to send back in later requests, or NULL if the API would refuse it. */
static json_t *keep_block(const Block *block)
{
    if (block->call)
        return json_null();
    if (is_redacted(block))
        return json_incref(block->opening);
    if (block->signature->len > 0)
        return json_pack("{ss so so}", "type", "thinking", "thinking",
                         cv_codec_joined_string(block->text), "signature",
                         cv_codec_joined_string(block->signature));
    if (cv_json_text_is(block->opening, "type", "text") && !is_blank(block->text))
        return json_pack("{ss so}", "type", "text", "text", cv_codec_joined_string(block->text));
    return NULL;
}

static bool has_thinking(const Stream *stream)
{
    for (guint i = 0; i < stream->blocks->len; i++) {
        const Block *block = stream->blocks->pdata[i];

        if (is_redacted(block) || block->signature->len > 0)
            return true;
    }
    return false;
}

/* A reply without thinking needs no state: its message is enough to send it back. */
static json_t *keep(void *state)
{
    const Stream *stream = state;

    if (!has_thinking(stream))
        return NULL;

    json_t *kept = json_array();

    for (guint i = 0; i < stream->blocks->len; i++) {
        json_t *block = keep_block(stream->blocks->pdata[i]);

        if (block)
            json_array_append_new(kept, block);
    }
    return kept;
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
    cv_anthropic_read_usage(usage, &stream->fresh_input_tokens, &reply->usage);
}

static void decode_message_delta(Stream *stream, const json_t *event, CvReply *reply)
{
    const char *reason = cv_json_get_text(json_object_get(event, "delta"), "stop_reason");

    decode_usage(stream, json_object_get(event, "usage"), reply);
    cv_ending_apply(reply, reason, CV_STOP_END);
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

const CvStreamReader cv_reader_anthropic = {state_new, state_free, decode, keep, NULL};
