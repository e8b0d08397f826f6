/* The events of Chat Completions, from OpenAI and the many servers that imitate it. */
#include <string.h>

#include "base/text.h"
#include "model/apis/chat_calls.h"
#include "model/apis/openai_usage.h"
#include "model/apis/readers.h"
#include "model/ending.h"

/* Every pointer but the first stays NULL unless the server sends such state. */
typedef struct {
    CvChatCalls *calls;
    GString *reasoning;
    const char *reasoning_key; /* static; the member in which reasoning came and is sent back */
    char *signature;           /* of Mistral's thinking */
    json_t *details;           /* OpenRouter's `reasoning_details` */
    GString *detail_text;      /* of the last detail */
    json_t *extras;            /* the `extra_content` of each call, or null */
    bool has_tool_calls;
} Stream;

static void *state_new(void)
{
    Stream *stream = g_new0(Stream, 1);

    stream->calls = cv_chat_calls_new();
    return stream;
}

static void state_free(void *state)
{
    Stream *stream = state;

    cv_chat_calls_free(stream->calls);
    if (stream->reasoning)
        g_string_free(stream->reasoning, TRUE);
    if (stream->detail_text)
        g_string_free(stream->detail_text, TRUE);
    g_free(stream->signature);
    json_decref(stream->details);
    json_decref(stream->extras);
    g_free(stream);
}

/* Gemini's compatible endpoint puts a call's signature in `extra_content`, and wants it back. */
static void note_extra(Stream *stream, const json_t *extra, const CvPartialCall *call,
                       const CvReply *reply)
{
    guint index = 0;

    g_ptr_array_find(reply->calls, call, &index);
    if (!stream->extras)
        stream->extras = json_array();
    while (json_array_size(stream->extras) <= index)
        json_array_append_new(stream->extras, json_null());
    json_array_set_new(stream->extras, index, json_deep_copy(extra));
}

static void decode_call(Stream *stream, const json_t *piece, CvReply *reply)
{
    const json_t *extra = json_object_get(piece, "extra_content");
    const CvPartialCall *call =
        cv_chat_calls_add(stream->calls, piece, json_object_get(piece, "function"), reply);

    if (call && json_is_object(extra))
        note_extra(stream, extra, call, reply);
}

/* Returns the member of an OpenRouter detail that is streamed, or NULL if it comes whole. */
static const char *streamed_member(const json_t *detail)
{
    if (cv_json_text_is(detail, "type", "reasoning.text"))
        return "text";
    return cv_json_text_is(detail, "type", "reasoning.summary") ? "summary" : NULL;
}

static void close_detail(Stream *stream)
{
    json_t *last = cv_codec_last(stream->details);

    if (streamed_member(last))
        json_object_set_new(last, streamed_member(last),
                            cv_codec_joined_string(stream->detail_text));
    g_string_truncate(stream->detail_text, 0);
}

/* A signature covers the whole text of its detail, so the pieces are joined again. */
static void note_detail(Stream *stream, const json_t *piece)
{
    json_t *last = cv_codec_last(stream->details);
    const char *member = streamed_member(piece);

    if (!stream->details) {
        stream->details = json_array();
        stream->detail_text = g_string_new(NULL);
    }
    if (!member || g_strcmp0(member, streamed_member(last)) != 0 ||
        cv_json_get_integer(piece, "index", 0) != cv_json_get_integer(last, "index", 0)) {
        close_detail(stream);
        json_array_append_new(stream->details, json_deep_copy(piece));
    } else if (json_string_length(json_object_get(piece, "signature")) > 0) {
        cv_json_set_text(last, "signature", cv_json_get_text(piece, "signature"));
    }
    if (member)
        cv_json_append_content(stream->detail_text, json_object_get(piece, member));
}

static void add_reasoning(Stream *stream, const char *key, const json_t *piece, CvReply *reply)
{
    if (json_string_length(piece) == 0)
        return;
    if (!stream->reasoning) {
        stream->reasoning = g_string_new(NULL);
        stream->reasoning_key = key;
    }
    cv_reply_add_text(reply, CV_CHANNEL_REASONING, piece);
    cv_json_append_content(stream->reasoning, piece);
}

/* Some servers send the same text under both names. */
static void decode_reasoning(Stream *stream, const json_t *delta, CvReply *reply)
{
    const json_t *details = json_object_get(delta, "reasoning_details");
    const char *key = json_string_length(json_object_get(delta, "reasoning_content")) > 0
                          ? "reasoning_content"
                          : "reasoning";

    add_reasoning(stream, key, json_object_get(delta, key), reply);
    for (size_t i = 0; i < json_array_size(details); i++)
        note_detail(stream, json_array_get(details, i));
}

/* Mistral's content is a list of parts. A thinking part holds a nested list of parts. */
static void decode_part(Stream *stream, const json_t *part, CvReply *reply)
{
    const json_t *thinking = json_object_get(part, "thinking");
    const char *signature = cv_json_get_text(part, "signature");

    cv_reply_add_text(reply, CV_CHANNEL_TEXT, json_object_get(part, "text"));
    for (size_t i = 0; i < json_array_size(thinking); i++)
        add_reasoning(stream, "thinking", json_object_get(json_array_get(thinking, i), "text"),
                      reply);
    if (signature && *signature) {
        cv_text_assign(&stream->signature, signature);
    }
}

static void decode_delta(Stream *stream, const json_t *delta, CvReply *reply)
{
    const json_t *content = json_object_get(delta, "content");
    const json_t *calls = json_object_get(delta, "tool_calls");

    cv_reply_add_text(reply, CV_CHANNEL_TEXT, content);
    decode_reasoning(stream, delta, reply);
    for (size_t i = 0; i < json_array_size(content); i++)
        decode_part(stream, json_array_get(content, i), reply);
    cv_reply_add_text(reply, CV_CHANNEL_TEXT, json_object_get(delta, "refusal"));
    for (size_t i = 0; i < json_array_size(calls); i++)
        decode_call(stream, json_array_get(calls, i), reply);
    /* Some gateways send the old `function_call` alone, and others as a copy of `tool_calls`. */
    stream->has_tool_calls |= json_array_size(calls) > 0;
    if (!stream->has_tool_calls)
        cv_chat_calls_add(stream->calls, NULL, json_object_get(delta, "function_call"), reply);
}

/* Groq may put the usage in a member of its own, and Moonshot in the choice. */
static const json_t *find_usage(const json_t *event, const json_t *choice)
{
    const json_t *holders[] = {event, json_object_get(event, "x_groq"), choice};

    for (size_t i = 0; i < G_N_ELEMENTS(holders); i++) {
        const json_t *usage = json_object_get(holders[i], "usage");

        if (json_is_object(usage))
            return usage;
    }
    return NULL;
}

static void decode_usage(const json_t *usage, CvReply *reply)
{
    const json_t *details = json_object_get(usage, "prompt_tokens_details");

    cv_codec_read_count(usage, "prompt_tokens", &reply->usage.input_tokens);
    cv_codec_read_count(usage, "completion_tokens", &reply->usage.output_tokens);
    cv_codec_read_count(usage, "prompt_cache_hit_tokens", &reply->usage.cache_read_tokens);
    cv_codec_read_count(usage, "cached_tokens", &reply->usage.cache_read_tokens);
    cv_codec_read_count(details, "cached_tokens", &reply->usage.cache_read_tokens);
    cv_codec_read_count(details, "cache_write_tokens", &reply->usage.cache_write_tokens);
    cv_openai_read_usage_extras(usage, json_object_get(usage, "completion_tokens_details"), reply);
}

static void decode(void *state, const json_t *event, CvReply *reply)
{
    const json_t *choice = json_array_get(json_object_get(event, "choices"), 0);
    const json_t *usage = find_usage(event, choice);
    const json_t *delta = json_object_get(choice, "delta");
    const char *reason = cv_json_get_text(choice, "finish_reason");

    /* A gateway that cannot stream may send the whole message as one event. */
    decode_delta(state, delta || reply->bytes > 0 ? delta : json_object_get(choice, "message"),
                 reply);
    if (usage)
        decode_usage(usage, reply);
    cv_ending_apply(reply, reason, CV_STOP_END);
}

static json_t *keep(void *state)
{
    Stream *stream = state;

    if (!stream->reasoning && !stream->details && !stream->extras)
        return NULL;
    if (stream->details)
        close_detail(stream);

    json_t *kept = json_pack("{sO* sO* ss*}", "reasoning_details", stream->details, "extra_content",
                             stream->extras, "signature", stream->signature);

    /* OpenRouter's `reasoning` is only a copy of the text in its details. */
    if (stream->reasoning && !(stream->details && strcmp(stream->reasoning_key, "reasoning") == 0))
        json_object_set_new(kept, stream->reasoning_key, cv_codec_joined_string(stream->reasoning));
    return kept;
}

static const json_t *find_plain_text(const json_t *event)
{
    const json_t *choice = json_array_get(json_object_get(event, "choices"), 0);
    const json_t *delta = json_object_get(choice, "delta");
    const json_t *content = json_object_get(delta, "content");
    bool has_more = json_object_size(delta) > 1 || json_object_get(event, "error") ||
                    find_usage(event, choice) ||
                    json_is_string(json_object_get(choice, "finish_reason"));

    return json_is_string(content) && !has_more ? content : NULL;
}

const CvStreamReader cv_reader_openai_chat = {state_new, state_free, decode, keep, find_plain_text};
