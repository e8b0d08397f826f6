#include "model/decoder.h"

#include <string.h>

#include "base/json_series.h"
#include "base/sse.h"
#include "base/text.h"
#include "model/apis/readers.h"

enum {
    MAX_EVENT_BYTES = 32 * 1024 * 1024,
    /* This includes the framing, which makes a text stream some fifty times its content. */
    MAX_STREAM_BYTES = 1024 * 1024 * 1024,
    MAX_REPLY_MIB = 64,
    MAX_CALLS = 50000,
    MAX_ERROR_BODY_BYTES = 64 * 1024,
};

struct CvDecoder {
    const CvStreamReader *reader;
    void *state;
    CvReply *reply;
    CvSse *sse;
    GString *opening; /* the body, until an event shows that it is a stream; then NULL */
    size_t bytes_fed;
    size_t pieces; /* events with text, reasoning or arguments */
    size_t parts;  /* events that open or close a part of the reply */
    bool expects_error;
    bool ends_with_usage;
};

static void drop_opening(CvDecoder *decoder)
{
    if (decoder->opening)
        g_string_free(g_steal_pointer(&decoder->opening), TRUE);
}

static bool is_over(const CvReply *reply)
{
    return reply->is_closed || reply->failure.kind != CV_FAILURE_NONE;
}

/* All streams share one parser. Their events have the same few forms, and a parser for each stream
 * would take more memory than the rest of its task. */
static CvJsonSeries *shared_events(void)
{
    static CvJsonSeries *events;

    if (!events)
        events = cv_json_series_new();
    return events;
}

static void check_size(CvReply *reply)
{
    if (reply->calls->len > MAX_CALLS)
        cv_failure_set(&reply->failure, CV_FAILURE_FINAL, "the reply has more than %d calls",
                       MAX_CALLS);
    else if (reply->bytes > (size_t)MAX_REPLY_MIB << 20)
        cv_failure_set(&reply->failure, CV_FAILURE_FINAL, "the reply is larger than %d MiB",
                       MAX_REPLY_MIB);
}

/* Hidden reasoning shows only as parts that open and close. */
static bool is_about_a_part(const json_t *event)
{
    const char *type = cv_json_get_text(event, "type");

    return type && (g_str_has_prefix(type, "content_block_st") ||
                    g_str_has_prefix(type, "response.output_item."));
}

/* In Chat Completions, an event with only the usage is the last one before [DONE]. */
static bool is_usage_alone(const json_t *event)
{
    const json_t *choices = json_object_get(event, "choices");

    return json_is_array(choices) && json_array_size(choices) == 0 &&
           json_is_object(json_object_get(event, "usage"));
}

static void apply(CvDecoder *decoder, const json_t *event)
{
    size_t size = decoder->reply->bytes + decoder->reply->calls->len;
    int64_t counted = decoder->reply->usage.output_tokens;
    const CvStreamReader *reader = decoder->reader;
    const json_t *text = reader->find_plain_text
                             ? cv_json_series_pick(shared_events(), reader->find_plain_text)
                             : NULL;

    if (text) {
        cv_reply_add_text(decoder->reply, CV_CHANNEL_TEXT, text);
    } else {
        /* An error event is decoded too, as it may carry the usage. */
        if (cv_failure_find_error(event))
            cv_reply_fail(decoder->reply, event);
        reader->decode(decoder->state, event, decoder->reply);
    }
    decoder->ends_with_usage = !text && is_usage_alone(event);
    if (decoder->reply->bytes + decoder->reply->calls->len > size) {
        decoder->pieces++;
        decoder->reply->has_stale_count = true;
    } else if (is_about_a_part(event)) {
        decoder->parts++;
    }
    if (decoder->reply->usage.output_tokens != counted)
        decoder->reply->has_stale_count = false;
}

/* If an event holds the error, it replaces the body, and is read together with the HTTP status. */
static void unwrap_error(CvDecoder *decoder, const char *data, size_t length)
{
    if (is_over(decoder->reply))
        return;

    g_autoptr(json_t) event = cv_json_parse(data, length, NULL);
    const json_t *response = json_object_get(event, "response"); /* in the Responses API */
    const json_t *body = response ? response : event;

    if (!cv_failure_find_error(body) && !cv_json_get_text(body, "message"))
        return;
    cv_json_append(g_string_truncate(decoder->opening, 0), body);
    decoder->reply->is_closed = true;
}

static void on_event(const char *data, size_t length, void *user)
{
    CvDecoder *decoder = user;
    CvReply *reply = decoder->reply;
    g_autoptr(GError) problem = NULL;

    if (decoder->expects_error) {
        unwrap_error(decoder, data, length);
        return;
    }
    drop_opening(decoder);
    reply->is_closed |= strcmp(data, "[DONE]") == 0;
    if (is_over(reply))
        return;

    const json_t *event = cv_json_series_parse(shared_events(), data, length, &problem);

    /* Skipping a malformed event would silently drop part of the reply. */
    if (!event)
        cv_failure_set(&reply->failure, CV_FAILURE_TRANSIENT,
                       "the stream holds an event that is not JSON: %s", problem->message);
    else
        apply(decoder, event);
    check_size(reply);
}

CvDecoder *cv_decoder_new(const CvCodec *codec, CvReply *reply)
{
    CvDecoder *decoder = g_new(CvDecoder, 1);

    *decoder = (CvDecoder){.reader = codec->reader,
                           .state = codec->reader->state_new(),
                           .reply = reply,
                           .sse = cv_sse_new(MAX_EVENT_BYTES, on_event, decoder),
                           .opening = g_string_new(NULL)};
    return decoder;
}

void cv_decoder_expect_error(CvDecoder *decoder)
{
    decoder->expects_error = true;
}

static size_t max_body_bytes(const CvDecoder *decoder)
{
    bool may_be_reply = !decoder->expects_error && decoder->opening->str[0] == '{';

    return may_be_reply ? MAX_EVENT_BYTES : MAX_ERROR_BODY_BYTES;
}

void cv_decoder_feed(CvDecoder *decoder, const char *bytes, size_t length)
{
    CvFailure *failure = &decoder->reply->failure;
    g_autoptr(GError) error = NULL;

    if (is_over(decoder->reply))
        return;
    decoder->bytes_fed += length;
    if (decoder->bytes_fed > MAX_STREAM_BYTES)
        cv_failure_set(failure, CV_FAILURE_FINAL, "the stream is longer than 1 GiB");
    else if (!cv_sse_feed(decoder->sse, bytes, length, &error))
        cv_failure_set(failure, CV_FAILURE_FINAL, "%s", error->message);
    if (decoder->opening && decoder->opening->len < max_body_bytes(decoder) &&
        !decoder->reply->is_closed)
        g_string_append_len(decoder->opening, bytes, (gssize)length);
    cv_reply_report(decoder->reply);
}

size_t cv_decoder_progress(const CvDecoder *decoder)
{
    return decoder->pieces + decoder->parts;
}

/* Each piece counts as at least one token, however short it is. */
int64_t cv_decoder_guess_tokens(const CvDecoder *decoder)
{
    const CvReply *reply = decoder->reply;
    size_t frames = (size_t)reply->calls->len * CV_GUESSED_FRAME_TOKENS;

    return (int64_t)(MAX(decoder->pieces, reply->bytes / CV_GUESSED_BYTES_PER_TOKEN) + frames);
}

static bool begins_like_stream(const char *body)
{
    return cv_text_is_blank(body) || body[0] == ':' || g_str_has_prefix(body, "data:") ||
           g_str_has_prefix(body, "event:");
}

static void explain_early_end(CvDecoder *decoder, const char *broken)
{
    CvFailure *failure = &decoder->reply->failure;
    const char *remainder = cv_sse_remainder(decoder->sse);
    g_autoptr(json_t) last = cv_json_parse(remainder, strlen(remainder), NULL);

    if (cv_failure_find_error(last))
        cv_reply_fail(decoder->reply, last);
    cv_failure_set(failure, CV_FAILURE_TRANSIENT, "the stream was cut short%s%s",
                   broken ? ": " : "", broken ? broken : "");
}

/* Snowflake and some gateways end a stream properly, but never say why the model stopped:
 * anomalyco/opencode#43379. */
static bool looks_whole(CvDecoder *decoder, const char *broken)
{
    CvReply *reply = decoder->reply;

    if (!reply->is_closed && (broken || !decoder->ends_with_usage))
        return false;
    for (guint i = 0; i < reply->calls->len; i++) {
        const GString *arguments = ((CvPartialCall *)reply->calls->pdata[i])->arguments;
        g_autoptr(json_t) parsed = cv_json_parse(arguments->str, arguments->len, NULL);

        if (arguments->len > 0 && !parsed)
            return false;
    }
    cv_reply_flush(reply);
    return reply->calls->len > 0 || reply->text->len > 0;
}

/* A gateway that cannot stream answers with a whole completion, which reads as one event. */
static void read_unstreamed(CvDecoder *decoder)
{
    g_autoptr(json_t) body = cv_json_parse(decoder->opening->str, decoder->opening->len, NULL);

    if (!json_object_get(json_array_get(json_object_get(body, "choices"), 0), "message"))
        return;

    g_autofree char *event = cv_json_dump(body);

    on_event(event, strlen(event), decoder);
    decoder->reply->is_closed = true;
}

void cv_decoder_end(CvDecoder *decoder, int status, const char *broken)
{
    if (decoder->opening && status < 300 && decoder->reader == &cv_reader_openai_chat)
        read_unstreamed(decoder);

    CvReply *reply = decoder->reply;
    GString *body = decoder->opening;

    if (body && decoder->expects_error && !is_over(reply) && begins_like_stream(body->str)) {
        const char *remainder = cv_sse_remainder(decoder->sse);

        unwrap_error(decoder, remainder, strlen(remainder));
    }
    if (status >= 300 || (body && !broken && !begins_like_stream(body->str))) {
        /* Mask the body before it is cut for display, as a cut could leave part of a key. */
        if (body)
            cv_secrets_mask_pending(reply->secrets, body);
        cv_failure_set_from_body(&reply->failure, status, body ? body->str : "",
                                 body ? body->len : 0);
    } else if (reply->stop == CV_STOP_NONE && reply->failure.kind == CV_FAILURE_NONE) {
        if (looks_whole(decoder, broken))
            cv_reply_set_stop(reply, CV_STOP_END, "unstated");
        else
            explain_early_end(decoder, broken);
    }
    if (reply->failure.kind == CV_FAILURE_NONE)
        reply->provider_state = decoder->reader->keep(decoder->state);
}

void cv_decoder_free(CvDecoder *decoder)
{
    drop_opening(decoder);
    cv_sse_free(decoder->sse);
    decoder->reader->state_free(decoder->state);
    g_free(decoder);
}
