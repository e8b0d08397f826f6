/* The provider codecs, on recorded streams and on the quirks of compatible servers. */
#include <string.h>

#include "base/file.h"
#include "model/decoder.h"
#include "suite.h"

#define CHAT(delta) "data: {\"choices\":[{\"delta\":{" delta "}}]}\n\n"
#define CHAT_CALL(fields) CHAT("\"tool_calls\":[{" fields "}]")
#define CHAT_END "data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\n"

static void collect(CvChannel channel, const char *text, size_t length, void *streamed)
{
    if (channel == CV_CHANNEL_TEXT)
        g_string_append_len(streamed, text, (gssize)length);
}

/* In the layout of the recordings' expected.json. */
static json_t *describe(const CvReply *reply)
{
    g_autoptr(CvMessage) message = cv_reply_to_message(reply);
    json_t *calls = json_array();

    for (size_t i = 0; i < message->call_count; i++) {
        const CvToolCall *call = &message->calls[i];

        json_array_append_new(calls,
                              json_pack("{ss ss so}", "id", call->id, "name", call->name,
                                        "arguments", cv_json_object_or_empty(call->arguments)));
    }
    return json_pack("{ss so ss? sI sI sI sI ss* si}", "text", message->text, "tool_calls", calls,
                     "stop_reason", reply->stop_reason, "input_tokens",
                     (json_int_t)reply->usage.input_tokens, "cached_tokens",
                     (json_int_t)reply->usage.cache_read_tokens, "cache_write_tokens",
                     (json_int_t)reply->usage.cache_write_tokens, "output_tokens",
                     (json_int_t)reply->usage.output_tokens, "failure", reply->failure.message,
                     "failure_kind", reply->failure.kind);
}

/* Feeds `first` bytes, and then the rest in pieces of `size`. */
static json_t *decode(const CvCodec *codec, const char *stream, size_t first, size_t size)
{
    g_autoptr(GString) streamed = g_string_new(NULL);
    CvSecrets *secrets = cv_secrets_new();
    size_t length = strlen(stream);
    CvReply reply;

    cv_secrets_add(secrets, "sk-secret-key");
    cv_reply_init(&reply, secrets, collect, streamed);

    g_autoptr(CvDecoder) decoder = cv_decoder_new(codec, &reply);

    cv_decoder_feed(decoder, stream, first);
    for (size_t at = first; at < length; at += size)
        cv_decoder_feed(decoder, stream + at, MIN(size, length - at));
    cv_decoder_end(decoder, 200, NULL);
    cv_reply_flush(&reply);
    g_assert_cmpstr(streamed->str, ==, reply.text->str);

    json_t *outcome = describe(&reply);

    cv_reply_clear(&reply);
    cv_secrets_free(secrets);
    return outcome;
}

static void assert_matches(const json_t *actual, json_t *expected)
{
    const char *key = NULL;
    const json_t *value = NULL;

    json_object_foreach (expected, key, value) {
        if (!json_equal(value, json_object_get(actual, key)))
            g_error("wrong %s in %s", key, cv_json_dump(actual));
    }
}

static void assert_at_every_split(const CvCodec *codec, const char *stream, json_t *expected)
{
    g_autoptr(json_t) bytewise = decode(codec, stream, 0, 1);

    g_assert_cmpuint(json_object_size(expected), >, 0);
    assert_matches(bytewise, expected);
    for (size_t split = 0; split <= strlen(stream); split++) {
        g_autoptr(json_t) actual = decode(codec, stream, split, SIZE_MAX / 2);

        assert_matches(actual, expected);
    }
}

/* `expected` is JSON with ' for ". */
static void assert_decodes(const CvCodec *codec, const char *stream, const char *expected)
{
    g_autofree char *text = g_strdelimit(g_strdup(expected), "'", '"');
    g_autoptr(json_t) fields = cv_json_object_or_empty(text);

    assert_at_every_split(codec, stream, fields);
}

static GString *read_recording(const char *name)
{
    g_autofree char *path = g_build_filename(g_getenv("COVEY_RECORDINGS"), name, NULL);

    return cv_file_read(path, 1 << 20, NULL);
}

static void check_recording(const CvCodec *codec, const char *name, json_t *expected)
{
    static const char *const not_decoded[] = {"api", "model", "reasoning_tokens", "source",
                                              "sha256"};
    g_autoptr(GString) stream = read_recording(name);

    for (size_t i = 0; i < G_N_ELEMENTS(not_decoded); i++)
        json_object_del(expected, not_decoded[i]);
    json_object_set_new(expected, "failure_kind", json_integer(CV_FAILURE_NONE));
    assert_at_every_split(codec, stream->str, expected);
}

static void test_recordings_split_at_every_byte(void)
{
    if (!g_getenv("COVEY_RECORDINGS")) {
        g_test_skip("the provider recordings are not here");
        return;
    }

    g_autoptr(GString) index = read_recording("expected.json");
    g_autoptr(json_t) recordings = cv_json_object_or_empty(index->str);
    const char *name = NULL;
    json_t *expected = NULL;
    int checked = 0;

    json_object_foreach (recordings, name, expected) {
        bool is_chat = cv_json_text_is(expected, "api", "openai-chat");

        if (!is_chat && !cv_json_text_is(expected, "api", "anthropic"))
            continue;
        check_recording(is_chat ? &cv_codec_openai_chat : &cv_codec_anthropic, name, expected);
        checked++;
    }
    g_assert_cmpint(checked, >=, 6);
}

static void test_interleaved_calls_are_kept_apart(void)
{
    const char *stream = "" CHAT_CALL("\"index\":0,\"id\":\"a\",\"function\":{\"name\":\"f\"}") //
        CHAT_CALL("\"index\":1,\"id\":\"b\",\"function\":{\"name\":\"g\"}")                     //
        CHAT_CALL("\"index\":0,\"function\":{\"arguments\":\"{\\\"n\\\":\"}")                   //
        CHAT_CALL("\"index\":1,\"function\":{\"arguments\":\"{\\\"n\\\":2}\"}")                 //
        CHAT_CALL("\"index\":0,\"function\":{\"arguments\":\"1}\"}") CHAT_END;

    assert_decodes(&cv_codec_openai_chat, stream,
                   "{'tool_calls':[{'id':'a','name':'f','arguments':{'n':1}},"
                   "{'id':'b','name':'g','arguments':{'n':2}}]}");
}

static void test_a_new_id_starts_a_call_at_a_used_index(void)
{
    const char *stream = "" CHAT_CALL("\"index\":0,\"id\":\"a\",\"function\":{\"name\":\"f\"}") //
        CHAT_CALL("\"index\":0,\"id\":\"b\",\"function\":{\"name\":\"g\"}")                     //
        CHAT_CALL("\"function\":{\"arguments\":{\"n\":2}}") CHAT_END;

    assert_decodes(&cv_codec_openai_chat, stream,
                   "{'tool_calls':[{'id':'a','name':'f','arguments':{}},"
                   "{'id':'b','name':'g','arguments':{'n':2}}]}");
}

static void test_text_is_repaired_and_masked(void)
{
    const char *stream = "" CHAT("\"content\":\"a\\u0000\xff sk-sec\"")       //
        CHAT("\"content\":null,\"reasoning\":\"hidden\",\"tool_calls\":null") //
        CHAT("\"content\":[{\"text\":\"ret-key sk-\"}]") CHAT_END;

    assert_decodes(&cv_codec_openai_chat, stream, "{'text':'a�� [redacted] sk-','failure_kind':0}");
}

static void test_a_stream_without_a_stop_reason_has_failed(void)
{
    assert_decodes(&cv_codec_openai_chat, CHAT("\"content\":\"half\"") "data: [DONE]\n\n",
                   "{'text':'half','failure':'the stream was cut short','failure_kind':2}");
}

static void test_a_reply_that_the_server_gave_up_on_has_failed(void)
{
    assert_decodes(&cv_codec_openai_chat, "data: {\"choices\":[{\"finish_reason\":\"abort\"}]}\n\n",
                   "{'failure':'the server broke off its reply (abort)','failure_kind':2}");
}

static void test_an_error_inside_a_stream_is_classified(void)
{
    assert_decodes(&cv_codec_anthropic,
                   "event: error\ndata: {\"type\":\"error\",\"error\":"
                   "{\"type\":\"overloaded_error\",\"message\":\"Busy\"}}\n\n",
                   "{'failure':'the server reported an error: Busy','failure_kind':2}");
    assert_decodes(&cv_codec_openai_chat,
                   CHAT("") "{\"error\":{\"code\":402,\"message\":\"No credit\"}}",
                   "{'failure':'the server reported an error: No credit','failure_kind':1}");
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(recordings_split_at_every_byte),
        CV_TEST(interleaved_calls_are_kept_apart),
        CV_TEST(a_new_id_starts_a_call_at_a_used_index),
        CV_TEST(text_is_repaired_and_masked),
        CV_TEST(a_stream_without_a_stop_reason_has_failed),
        CV_TEST(a_reply_that_the_server_gave_up_on_has_failed),
        CV_TEST(an_error_inside_a_stream_is_classified),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
