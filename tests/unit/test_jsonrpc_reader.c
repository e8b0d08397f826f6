/* A server's bytes, split everywhere, become the same messages. */
#include <string.h>

#include "jsonrpc/reader.h"
#include "mcp/protocol.h"
#include "suite.h"

#define SMALL "{\"jsonrpc\":\"2.0\",\"id\":2,\"result\":{}}"
#define LARGE                                                                                      \
    "{\"result\":{\"id\":9,\"text\":\"\\\"}, \\\"id\\\": 8, and more than the limit allows, by a " \
    "long way\"},\"jsonrpc\":\"2.0\",\"id\":1}"

enum {
    LIMIT_BYTES = 90
};

static void on_message(const json_t *message, void *seen)
{
    g_string_append_printf(seen, "<%s %d>", json_object_get(message, "error") ? "error" : "reply",
                           (int)cv_jsonrpc_reply_id(message));
}

static void on_text(const char *text, void *seen)
{
    g_string_append_printf(seen, "(%s)", text);
}

static void assert_read(CvJsonRpcFraming framing, const char *stream, const char *expected)
{
    static const CvJsonRpcReaderHandler handler = {on_message, on_text};
    size_t length = strlen(stream);

    for (size_t size = 1; size <= length; size++) {
        g_autoptr(GString) seen = g_string_new(NULL);
        g_autoptr(CvJsonRpcReader) reader =
            cv_jsonrpc_reader_new(framing, LIMIT_BYTES, &handler, seen);

        for (size_t at = 0; at < length; at += size)
            cv_jsonrpc_reader_feed(reader, stream + at, MIN(size, length - at));
        cv_jsonrpc_reader_finish(reader);
        g_assert_cmpstr(seen->str, ==, expected);
    }
}

static void test_a_reply_over_the_limit_fails_alone(void)
{
    assert_read(CV_JSONRPC_FRAMING_LINES, LARGE "\n" SMALL "\n", "<error 1><reply 2>");
    assert_read(CV_JSONRPC_FRAMING_EVENTS,
                "id: 7\r\ndata: " LARGE "\r\n\r\ndata: " SMALL "\r\n\r\n", "<error 1><reply 2>");
    assert_read(CV_JSONRPC_FRAMING_WHOLE, LARGE, "<error 1>");
}

static void test_noise_is_text_and_hides_no_message(void)
{
    assert_read(CV_JSONRPC_FRAMING_LINES, "{\n{\"id\":2}\n\xEF\xBB\xBF" SMALL "\r\n{a} {}" SMALL,
                "({)({\"id\":2})<reply 2><reply 2>");
}

static void test_a_batch_is_taken_apart(void)
{
    assert_read(CV_JSONRPC_FRAMING_WHOLE, "[\n  " SMALL ",\n  " SMALL "\n]", "<reply 2><reply 2>");
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(a_reply_over_the_limit_fails_alone),
        CV_TEST(noise_is_text_and_hides_no_message),
        CV_TEST(a_batch_is_taken_apart),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
