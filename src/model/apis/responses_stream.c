/* The events of OpenAI's Responses API. */
#include <string.h>

#include "model/apis/openai_usage.h"
#include "model/apis/readers.h"

typedef struct {
    json_t *fields; /* as the last event about the whole item gave them */
    CvPartialCall *call;
    bool is_done;
} Item;

typedef struct {
    GPtrArray *items;
    GHashTable *by_index;
    bool has_streamed_text; /* since the last message was done */
} Stream;

static void free_item(void *data)
{
    Item *item = data;

    json_decref(item->fields);
    g_free(item);
}

static void *state_new(void)
{
    Stream *stream = g_new0(Stream, 1);

    stream->items = g_ptr_array_new_with_free_func(free_item);
    stream->by_index = g_hash_table_new(NULL, NULL);
    return stream;
}

static void state_free(void *state)
{
    Stream *stream = state;

    g_ptr_array_unref(stream->items);
    g_hash_table_unref(stream->by_index);
    g_free(stream);
}

static void *index_of(const json_t *event)
{
    return GINT_TO_POINTER((int)cv_json_get_integer(event, "output_index", -1));
}

static void fill_in(char **word, const char *text)
{
    if (!*word && text && *text)
        *word = g_strdup(text);
}

static void update_call(CvPartialCall *call, const json_t *fields)
{
    const json_t *arguments = json_object_get(fields, "arguments");

    fill_in(&call->id, cv_json_get_text(fields, "call_id"));
    fill_in(&call->name, cv_json_get_text(fields, "name"));
    if (json_string_length(arguments) > 0 || json_object_size(arguments) > 0) {
        *call->reply_bytes -= call->arguments->len; /* the full text replaces the deltas */
        g_string_truncate(call->arguments, 0);
        cv_partial_call_add_arguments(call, arguments);
    }
}

static Item *update_item(Stream *stream, void *index, const json_t *fields, CvReply *reply)
{
    Item *item = g_hash_table_lookup(stream->by_index, index);

    if (!item || item->is_done) {
        item = g_new0(Item, 1);
        g_ptr_array_add(stream->items, item);
        g_hash_table_insert(stream->by_index, index, item);
    }
    json_decref(item->fields);
    item->fields = json_deep_copy(fields);
    if (!item->call && cv_json_text_is(fields, "type", "function_call"))
        item->call = cv_reply_add_call(reply);
    if (item->call)
        update_call(item->call, fields);
    return item;
}

/* Some servers send no deltas, but only the whole item. */
static void finish_item(Stream *stream, void *index, const json_t *fields, CvReply *reply)
{
    const json_t *content = json_object_get(fields, "content");

    update_item(stream, index, fields, reply)->is_done = true;
    if (!cv_json_text_is(fields, "type", "message"))
        return;
    for (size_t i = 0; !stream->has_streamed_text && i < json_array_size(content); i++)
        cv_reply_add_text(reply, CV_CHANNEL_TEXT,
                          json_object_get(json_array_get(content, i), "text"));
    stream->has_streamed_text = false;
}

/* Some servers give their items only in the last event. */
static void decode_unannounced(Stream *stream, const json_t *output, CvReply *reply)
{
    if (stream->items->len > 0)
        return;
    for (size_t i = 0; i < json_array_size(output); i++)
        finish_item(stream, GINT_TO_POINTER((int)i), json_array_get(output, i), reply);
}

static void decode_usage(const json_t *usage, CvReply *reply)
{
    const json_t *details = json_object_get(usage, "input_tokens_details");

    cv_codec_read_count(usage, "input_tokens", &reply->usage.input_tokens);
    cv_codec_read_count(usage, "output_tokens", &reply->usage.output_tokens);
    cv_codec_read_count(details, "cached_tokens", &reply->usage.cache_read_tokens);
    cv_codec_read_count(details, "cache_write_tokens", &reply->usage.cache_write_tokens);
    cv_openai_read_usage_extras(usage, json_object_get(usage, "output_tokens_details"), reply);
}

static void decode_ending(Stream *stream, const char *name, const json_t *response, CvReply *reply)
{
    const char *reason =
        cv_json_get_text(json_object_get(response, "incomplete_details"), "reason");

    decode_unannounced(stream, json_object_get(response, "output"), reply);
    decode_usage(json_object_get(response, "usage"), reply);
    reply->is_closed = true;
    if (strcmp(name, "failed") == 0)
        cv_reply_fail(reply, response);
    else if (g_strcmp0(reason, "content_filter") == 0)
        cv_reply_set_stop(reply, CV_STOP_REJECTED, reason);
    else if (reason || strcmp(name, "incomplete") == 0)
        cv_reply_set_stop(reply, CV_STOP_LENGTH, reason ? reason : name);
    else
        cv_reply_set_stop(reply, CV_STOP_END, name);
}

static void decode_delta(Stream *stream, const char *name, const json_t *event, CvReply *reply)
{
    const json_t *delta = json_object_get(event, "delta");
    const Item *item = g_hash_table_lookup(stream->by_index, index_of(event));

    if (strcmp(name, "output_text.delta") == 0 || strcmp(name, "refusal.delta") == 0) {
        stream->has_streamed_text = true;
        cv_reply_add_text(reply, CV_CHANNEL_TEXT, delta);
    } else if (g_str_has_prefix(name, "reasoning")) {
        cv_reply_add_text(reply, CV_CHANNEL_REASONING, delta);
    } else if (item && item->call && strcmp(name, "function_call_arguments.delta") == 0) {
        cv_partial_call_add_arguments(item->call, delta);
    }
}

static void finish_arguments(const Stream *stream, const json_t *event)
{
    const Item *item = g_hash_table_lookup(stream->by_index, index_of(event));

    if (item && item->call)
        update_call(item->call, event);
}

static void decode(void *state, const json_t *event, CvReply *reply)
{
    static const char prefix[] = "response.";
    static const char *const endings[] = {"completed", "incomplete", "failed", NULL};
    const char *type = cv_json_get_text(event, "type");
    const char *name = type && g_str_has_prefix(type, prefix) ? type + strlen(prefix) : "";

    if (g_str_has_suffix(name, ".delta"))
        decode_delta(state, name, event, reply);
    else if (strcmp(name, "output_item.added") == 0)
        update_item(state, index_of(event), json_object_get(event, "item"), reply);
    else if (strcmp(name, "output_item.done") == 0)
        finish_item(state, index_of(event), json_object_get(event, "item"), reply);
    else if (strcmp(name, "function_call_arguments.done") == 0)
        finish_arguments(state, event);
    else if (g_strv_contains(endings, name))
        decode_ending(state, name, json_object_get(event, "response"), reply);
    else if (g_strcmp0(type, "error") == 0)
        cv_reply_fail(reply, event);
}

static bool is_reasoning(const json_t *fields)
{
    return cv_json_text_is(fields, "type", "reasoning");
}

/* The API looks up reasoning without `encrypted_content` by ID, but covey has it store none. */
static bool can_send_reasoning(const Stream *stream)
{
    for (guint i = 0; i < stream->items->len; i++) {
        const Item *item = stream->items->pdata[i];

        if (is_reasoning(item->fields) && !cv_json_get_text(item->fields, "encrypted_content"))
            return false;
    }
    return true;
}

/* The API accepts output_text parts only in a message with an ID, so join them into a string. */
static void join_content(json_t *message)
{
    const json_t *parts = json_object_get(message, "content");
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(parts); i++) {
        cv_json_append_content(text, json_object_get(json_array_get(parts, i), "text"));
        cv_json_append_content(text, json_object_get(json_array_get(parts, i), "refusal"));
    }
    json_object_set_new(message, "content", cv_codec_joined_string(text));
    json_object_del(message, "status");
}

static void keep_item(json_t *kept, const Item *item, bool sends_reasoning)
{
    if (!sends_reasoning && is_reasoning(item->fields))
        return;
    /* The API refuses an item's ID without the reasoning that led to the item. */
    if (!sends_reasoning)
        json_object_del(item->fields, "id");
    if (!sends_reasoning && cv_json_text_is(item->fields, "type", "message"))
        join_content(item->fields);
    if (item->call) {
        json_object_del(item->fields, "call_id");
        json_object_del(item->fields, "name");
        json_object_del(item->fields, "arguments");
    }
    json_array_append(kept, item->fields);
}

static json_t *keep(void *state)
{
    const Stream *stream = state;
    g_autoptr(json_t) kept = json_array();
    bool sends_reasoning = can_send_reasoning(stream);
    bool is_worth_keeping = false;

    for (guint i = 0; i < stream->items->len; i++) {
        const Item *item = stream->items->pdata[i];

        if (!item->is_done)
            return NULL;
        is_worth_keeping |= (sends_reasoning && is_reasoning(item->fields)) ||
                            cv_json_get_text(item->fields, "phase");
        keep_item(kept, item, sends_reasoning);
    }
    /* Reasoning is refused without the item that follows it. */
    while (is_reasoning(cv_codec_last(kept)))
        json_array_remove(kept, json_array_size(kept) - 1);
    return is_worth_keeping && json_array_size(kept) > 0 ? g_steal_pointer(&kept) : NULL;
}

const CvStreamReader cv_reader_openai_responses = {state_new, state_free, decode, keep, NULL};
