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

static const char *const failure_kinds[] = {
    [CV_FAILURE_NONE] = "none",           [CV_FAILURE_FINAL] = "final",
    [CV_FAILURE_TRANSIENT] = "transient", [CV_FAILURE_RATE_LIMIT] = "rate limit",
    [CV_FAILURE_OVERFLOW] = "overflow",
};

/* In the layout of the recordings' expected.json. */
static json_t *describe(const CvReply *reply)
{
    const json_t *last_part = cv_codec_last(reply->provider_state);
    g_autoptr(CvMessage) message = cv_reply_to_message(reply);
    json_t *calls = json_array();

    for (size_t i = 0; i < message->call_count; i++) {
        const CvToolCall *call = &message->calls[i];
        const CvPartialCall *sent = reply->calls->pdata[i];

        g_assert_cmpstr(call->id, !=, NULL);
        json_array_append_new(calls, json_pack("{ss? ss so}", "id", sent->id ? call->id : NULL,
                                               "name", call->name, "arguments",
                                               cv_json_object_or_empty(call->arguments)));
    }
    return json_pack(
        "{ss so ss? sI sI sI sI ss* ss ss* sO?}", "text", message->text, "tool_calls", calls,
        "stop_reason", reply->stop_reason, "input_tokens", (json_int_t)reply->usage.input_tokens,
        "cached_tokens", (json_int_t)reply->usage.cache_read_tokens, "cache_write_tokens",
        (json_int_t)reply->usage.cache_write_tokens, "output_tokens",
        (json_int_t)reply->usage.output_tokens, "failure", reply->failure.message, "failure_kind",
        failure_kinds[reply->failure.kind], "thought_signature",
        cv_json_get_text(last_part, "thoughtSignature"), "state", reply->provider_state);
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

static const CvCodec *codec_of(const json_t *recording)
{
    if (cv_json_text_is(recording, "api", "openai-chat"))
        return &cv_codec_openai_chat;
    if (cv_json_text_is(recording, "api", "openai-responses"))
        return &cv_codec_openai_responses;
    return cv_json_text_is(recording, "api", "gemini") ? &cv_codec_gemini : &cv_codec_anthropic;
}

static void check_recording(const CvCodec *codec, const char *name, json_t *expected)
{
    static const char *const not_decoded[] = {"api", "model", "reasoning_tokens", "source",
                                              "sha256"};
    g_autoptr(GString) stream = read_recording(name);

    for (size_t i = 0; i < G_N_ELEMENTS(not_decoded); i++)
        json_object_del(expected, not_decoded[i]);
    cv_json_set_text(expected, "failure_kind", "none");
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
        check_recording(codec_of(expected), name, expected);
        checked++;
    }
    g_assert_cmpint(checked, ==, 11);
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

    assert_decodes(&cv_codec_openai_chat, stream,
                   "{'text':'a�� [redacted] sk-','failure_kind':'none'}");
}

static void test_a_stream_with_no_stop_reason_is_whole_only_if_it_is_closed(void)
{
    assert_decodes(&cv_codec_openai_chat, CHAT("\"content\":\"all\"") "data: [DONE]\n\n",
                   "{'text':'all','failure_kind':'none'}");
    assert_decodes(
        &cv_codec_openai_chat, CHAT("\"content\":\"half\""),
        "{'text':'half','failure':'the stream was cut short','failure_kind':'transient'}");
}

static void test_a_reply_that_the_server_gave_up_on_has_failed(void)
{
    assert_decodes(
        &cv_codec_openai_chat, "data: {\"choices\":[{\"finish_reason\":\"abort\"}]}\n\n",
        "{'failure':'the server broke off its reply (abort)','failure_kind':'transient'}");
}

static void test_an_error_inside_a_stream_is_classified(void)
{
    assert_decodes(&cv_codec_anthropic,
                   "event: error\ndata: {\"type\":\"error\",\"error\":"
                   "{\"type\":\"overloaded_error\",\"message\":\"Busy\"}}\n\n",
                   "{'failure':'the server reported an error: Busy','failure_kind':'transient'}");
    assert_decodes(
        &cv_codec_openai_chat, CHAT("") "{\"error\":{\"code\":402,\"message\":\"No credit\"}}",
        "{'failure':'the server reported an error: No credit (code 402)','failure_kind':'final'}");
}

/* `events` is JSON with ' for ", one event a line. */
static void assert_events_decode(const CvCodec *codec, const char *events, const char *expected)
{
    g_autoptr(GString) stream = g_string_new(events);

    g_string_replace(stream, "'", "\"", 0);
    g_string_replace(stream, "\n", "\n\ndata: ", 0);
    g_string_append(g_string_prepend(stream, "data: "), "\n\n");
    assert_decodes(codec, stream->str, expected);
}

static void test_openrouter_details_are_joined_under_their_signature(void)
{
    assert_events_decode(
        &cv_codec_openai_chat,
        "{'choices':[{'delta':{'reasoning_details':[{'type':'reasoning.text','text':'a'}]}}]}\n"
        "{'choices':[{'delta':{'reasoning_details':[{'type':'reasoning.text','text':'b',"
        "'signature':'S'},{'type':'reasoning.encrypted','data':'D'}]},'finish_reason':'stop'}]}",
        "{'state':{'reasoning_details':[{'type':'reasoning.text','text':'ab','signature':'S'},"
        "{'type':'reasoning.encrypted','data':'D'}]}}");
}

static void test_a_nul_does_not_cut_the_text_that_goes_back(void)
{
    assert_events_decode(
        &cv_codec_anthropic,
        "{'type':'content_block_start','index':0,'content_block':{'type':'redacted_thinking'}}\n"
        "{'type':'content_block_start','index':1,"
        "'content_block':{'type':'text','text':'a\\u0000b'}}\n"
        "{'type':'message_delta','delta':{'stop_reason':'end_turn'}}",
        "{'state':[{'type':'redacted_thinking'},{'type':'text','text':'a\\u0000b'}]}");
    assert_events_decode(
        &cv_codec_openai_chat,
        "{'choices':[{'delta':{'reasoning_content':'a\\u0000b','reasoning_details':"
        "[{'type':'reasoning.text','text':'a\\u0000b'}]},'finish_reason':'stop'}]}",
        "{'state':{'reasoning_content':'a\\u0000b',"
        "'reasoning_details':[{'type':'reasoning.text','text':'a\\u0000b'}]}}");
}

static void test_responses_reasoning_that_is_not_encrypted_is_dropped_with_the_ids(void)
{
    assert_events_decode(
        &cv_codec_openai_responses,
        "{'type':'response.output_item.done','item':{'type':'reasoning','id':'rs_1'}}\n"
        "{'type':'response.output_item.done','item':{'type':'message','id':'msg_1',"
        "'phase':'commentary','content':[{'text':'whole'}]}}\n"
        "{'type':'response.completed'}",
        "{'text':'whole','state':[{'type':'message','phase':'commentary',"
        "'content':'whole'}]}");
}

static void test_responses_items_may_come_whole_in_late_events(void)
{
    assert_events_decode(
        &cv_codec_openai_responses,
        "{'type':'response.completed','response':{'output':[{'type':'message','content':"
        "[{'text':'whole'}]},{'type':'function_call','call_id':'a','name':'f','arguments':{'n':1}}]"
        "}}",
        "{'text':'whole','tool_calls':[{'id':'a','name':'f','arguments':{'n':1}}]}");
    assert_events_decode(
        &cv_codec_openai_responses,
        "{'type':'response.output_item.added','item':{'type':'function_call','call_id':'a','name':'"
        "'}}\n"
        "{'type':'response.function_call_arguments.done','name':'f','arguments':'{\\'n\\':1}'}\n"
        "{'type':'response.completed'}",
        "{'tool_calls':[{'id':'a','name':'f','arguments':{'n':1}}]}");
}

static void test_a_chat_message_may_come_whole_with_its_usage_in_the_choice(void)
{
    assert_events_decode(
        &cv_codec_openai_chat,
        "{'choices':[{'message':{'content':'whole'},'finish_reason':'stop','usage':"
        "{'prompt_tokens':9,'completion_tokens':2,'cached_tokens':4}}]}",
        "{'text':'whole','input_tokens':9,'output_tokens':2,'cached_tokens':4}");
}

static void test_an_error_keeps_the_usage_that_comes_with_it(void)
{
    assert_events_decode(&cv_codec_openai_chat,
                         "{'error':{'message':'Bad'},'usage':{'completion_tokens':2}}",
                         "{'failure':'the server reported an error: Bad','output_tokens':2}");
}

static void test_responses_errors_are_classified_in_both_forms(void)
{
    assert_events_decode(&cv_codec_openai_responses,
                         "{'type':'error','code':'rate_limit_exceeded','message':'Wait'}",
                         "{'failure':'the server reported an error: Wait (code "
                         "rate_limit_exceeded)','failure_kind':'rate limit'}");
    assert_events_decode(&cv_codec_openai_responses,
                         "{'type':'response.failed','response':{'error':"
                         "{'code':'context_length_exceeded','message':'Long'}}}",
                         "{'failure':'the server reported an error: Long (code "
                         "context_length_exceeded)','failure_kind':'overflow'}");
}

static void test_responses_arguments_that_are_repeated_whole_count_once(void)
{
    g_autofree char *stream =
        g_strdup("data: {'type':'response.output_item.added','item':{'type':'function_call'}}\n\n"
                 "data: {'type':'response.function_call_arguments.delta','delta':'[1,'}\n\n"
                 "data: {'type':'response.function_call_arguments.delta','delta':'2]'}\n\n"
                 "data: {'type':'response.output_item.done','item':{'arguments':'[1,2]'}}\n\n");
    CvReply reply;

    cv_reply_init(&reply, NULL, collect, NULL);

    g_autoptr(CvDecoder) decoder = cv_decoder_new(&cv_codec_openai_responses, &reply);

    cv_decoder_feed(decoder, g_strdelimit(stream, "'", '"'), strlen(stream));
    g_assert_cmpuint(reply.bytes, ==, strlen("[1,2]"));
    cv_reply_clear(&reply);
}

static void test_gemini_may_block_a_prompt_or_botch_a_call(void)
{
    assert_events_decode(&cv_codec_gemini, "{'promptFeedback':{'blockReason':'SAFETY'}}",
                         "{'stop_reason':'SAFETY','failure_kind':'none'}");
    assert_events_decode(&cv_codec_gemini,
                         "{'candidates':[{'finishReason':'MALFORMED_FUNCTION_CALL'}]}",
                         "{'failure_kind':'transient'}");
}

static void test_a_gemini_error_may_follow_the_events_bare(void)
{
    assert_decodes(
        &cv_codec_gemini,
        "data: {}\r\n\r\n{\n  \"error\": {\n    \"code\": 400,\n"
        "    \"message\": \"Bad\"\n  }\n}\n",
        "{'failure':'the server reported an error: Bad (code 400)','failure_kind':'final'}");
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(recordings_split_at_every_byte),
        CV_TEST(interleaved_calls_are_kept_apart),
        CV_TEST(a_new_id_starts_a_call_at_a_used_index),
        CV_TEST(text_is_repaired_and_masked),
        CV_TEST(a_stream_with_no_stop_reason_is_whole_only_if_it_is_closed),
        CV_TEST(a_reply_that_the_server_gave_up_on_has_failed),
        CV_TEST(an_error_inside_a_stream_is_classified),
        CV_TEST(openrouter_details_are_joined_under_their_signature),
        CV_TEST(a_nul_does_not_cut_the_text_that_goes_back),
        CV_TEST(responses_reasoning_that_is_not_encrypted_is_dropped_with_the_ids),
        CV_TEST(responses_items_may_come_whole_in_late_events),
        CV_TEST(a_chat_message_may_come_whole_with_its_usage_in_the_choice),
        CV_TEST(an_error_keeps_the_usage_that_comes_with_it),
        CV_TEST(responses_errors_are_classified_in_both_forms),
        CV_TEST(responses_arguments_that_are_repeated_whole_count_once),
        CV_TEST(gemini_may_block_a_prompt_or_botch_a_call),
        CV_TEST(a_gemini_error_may_follow_the_events_bare),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
