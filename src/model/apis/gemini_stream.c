/* The events of Google's Gemini API. */

#include "model/apis/readers.h"
#include "model/ending.h"

typedef struct {
    json_t *parts;
    GString *text; /* unsigned text since the last of `parts` */
    bool is_worth_keeping;
    int64_t prompt_tokens;
    int64_t tool_tokens; /* that Google's own tools added to the prompt */
    int64_t answer_tokens;
    int64_t thought_tokens;
} Stream;

static void *state_new(void)
{
    Stream *stream = g_new(Stream, 1);

    *stream = (Stream){.parts = json_array(), .text = g_string_new(NULL)};
    return stream;
}

static void state_free(void *state)
{
    Stream *stream = state;

    json_decref(stream->parts);
    g_string_free(stream->text, TRUE);
    g_free(stream);
}

static void close_text(Stream *stream)
{
    if (stream->text->len > 0)
        json_array_append_new(stream->parts,
                              json_pack("{so}", "text", cv_codec_joined_string(stream->text)));
    g_string_truncate(stream->text, 0);
}

static void take_call(json_t *function, CvReply *reply)
{
    CvPartialCall *call = cv_reply_add_call(reply);

    call->id = g_strdup(cv_json_get_text(function, "id"));
    call->name = g_strdup(cv_json_get_text(function, "name"));
    cv_partial_call_add_arguments(call, json_object_get(function, "args"));
    json_object_del(function, "name");
    json_object_del(function, "args");
}

/* A signature must be sent back on the part that carried it, so only unsigned text is joined. */
static void decode_part(Stream *stream, const json_t *part, CvReply *reply)
{
    const json_t *text = json_object_get(part, "text");
    bool is_thought = json_is_true(json_object_get(part, "thought"));
    bool is_signed = cv_json_get_text(part, "thoughtSignature");

    cv_reply_add_text(reply, is_thought ? CV_CHANNEL_REASONING : CV_CHANNEL_TEXT, text);
    if (!is_signed && (text || json_object_size(part) == 0)) {
        cv_json_append_content(stream->text, is_thought ? NULL : text);
        return;
    }

    json_t *copy = json_deep_copy(part);
    json_t *function = json_object_get(copy, "functionCall");

    if (function)
        take_call(function, reply);
    stream->is_worth_keeping |= is_signed || json_object_get(function, "id");
    close_text(stream);
    json_array_append_new(stream->parts, copy);
}

static void decode_usage(Stream *stream, const json_t *usage, CvReply *reply)
{
    cv_codec_read_count(usage, "promptTokenCount", &stream->prompt_tokens);
    cv_codec_read_count(usage, "toolUsePromptTokenCount", &stream->tool_tokens);
    cv_codec_read_count(usage, "cachedContentTokenCount", &reply->usage.cache_read_tokens);
    cv_codec_read_count(usage, "candidatesTokenCount", &stream->answer_tokens);
    cv_codec_read_count(usage, "thoughtsTokenCount", &stream->thought_tokens);
    reply->usage.input_tokens = stream->prompt_tokens + stream->tool_tokens;
    reply->usage.output_tokens = stream->answer_tokens + stream->thought_tokens;
}

static void decode(void *state, const json_t *event, CvReply *reply)
{
    const json_t *candidate = json_array_get(json_object_get(event, "candidates"), 0);
    const json_t *parts = json_object_get(json_object_get(candidate, "content"), "parts");
    const char *reason = cv_json_get_text(candidate, "finishReason");

    for (size_t i = 0; i < json_array_size(parts); i++)
        decode_part(state, json_array_get(parts, i), reply);
    decode_usage(state, json_object_get(event, "usageMetadata"), reply);
    if (g_strcmp0(reason, "FINISH_REASON_UNSPECIFIED") != 0)
        cv_ending_apply(reply, reason, CV_STOP_REJECTED);
    cv_reply_set_stop(reply, CV_STOP_REJECTED,
                      cv_json_get_text(json_object_get(event, "promptFeedback"), "blockReason"));
}

static json_t *keep(void *state)
{
    Stream *stream = state;

    close_text(stream);
    return stream->is_worth_keeping ? json_incref(stream->parts) : NULL;
}

const CvStreamReader cv_reader_gemini = {state_new, state_free, decode, keep, NULL};
