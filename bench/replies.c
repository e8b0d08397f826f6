#include "replies.h"

#include <string.h>

/* As long as OpenAI's, so that a delta costs the client what a real one does. */
#define ENVELOPE                                                                                   \
    "data: {\"id\":\"chatcmpl-B9MHDbslfkBeAs8l4bebGdFOJ6PeG\",\"object\":"                         \
    "\"chat.completion.chunk\",\"created\":1741570283,\"model\":\"mock\","                         \
    "\"system_fingerprint\":\"fp_fc9f1d7035\","
#define CHOICE(delta, finish)                                                                      \
    ENVELOPE "\"choices\":[{\"index\":0,\"delta\":{" delta "},\"logprobs\":null,"                  \
             "\"finish_reason\":" finish "}]}\n\n"

G_GNUC_PRINTF(2, 3)
static void append_chunk(GString *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *body = g_strdup_vprintf(format, arguments);

    va_end(arguments);
    g_string_append_printf(out, "%zx\r\n%s\r\n", strlen(body), body);
}

static void append_call(GString *out, long index, const char *name, const char *escaped_arguments)
{
    static long next_id;

    append_chunk(out,
                 CHOICE("\"tool_calls\":[{\"index\":%ld,\"id\":\"call_%ld\",\"type\":\"function\","
                        "\"function\":{\"name\":\"%s\",\"arguments\":\"\"}}]",
                        "null"),
                 index, next_id++, name);
    append_chunk(
        out, CHOICE("\"tool_calls\":[{\"index\":%ld,\"function\":{\"arguments\":\"%s\"}}]", "null"),
        index, escaped_arguments);
}

void cv_replies_append_word(GString *out)
{
    static GString *word;

    if (!word) {
        word = g_string_new(NULL);
        append_chunk(word, CHOICE("\"content\":\" word\"", "null"));
    }
    g_string_append_len(out, word->str, (gssize)word->len);
}

void cv_replies_append_end(GString *out, const char *reason, long tokens)
{
    append_chunk(out, CHOICE("", "\"%s\""), reason);
    append_chunk(out,
                 ENVELOPE "\"choices\":[],\"usage\":{\"prompt_tokens\":50,"
                          "\"completion_tokens\":%ld,\"total_tokens\":%ld}}\n\n",
                 tokens, tokens + 50);
    append_chunk(out, "data: [DONE]\n\n");
    g_string_append(out, "0\r\n\r\n");
}

static void append_spawns(GString *out, long workers)
{
    for (long index = 0; index < workers; index++) {
        g_autofree char *arguments =
            g_strdup_printf("{\\\"agent\\\":\\\"worker\\\",\\\"task\\\":\\\"task %ld\\\"}", index);

        append_call(out, index, "run_background_agent", arguments);
    }
    cv_replies_append_end(out, "tool_calls", 10 * workers);
}

static void append_one_call(GString *out, const char *name, const char *escaped_arguments)
{
    append_call(out, 0, name, escaped_arguments);
    cv_replies_append_end(out, "tool_calls", 10);
}

bool cv_replies_append(GString *out, const json_t *request, long workers)
{
    const json_t *messages = json_object_get(request, "messages");
    bool is_lead = cv_json_text_is(request, "model", "lead");
    bool has_results = false;
    bool has_waited = false;

    for (size_t i = 0; i < json_array_size(messages); i++) {
        const json_t *message = json_array_get(messages, i);
        const json_t *call = json_array_get(json_object_get(message, "tool_calls"), 0);

        has_results |= cv_json_text_is(message, "role", "tool");
        has_waited |=
            cv_json_text_is(json_object_get(call, "function"), "name", "wait_background_agents");
    }
    g_string_append(out, "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
                         "Transfer-Encoding: chunked\r\n\r\n");
    append_chunk(out, CHOICE("\"role\":\"assistant\",\"content\":\"\"", "null"));
    if (!is_lead && has_results)
        return true;
    if (!is_lead) {
        append_one_call(out, "think", "{\\\"thought\\\":\\\"Plan the answer first.\\\"}");
    } else if (!has_results) {
        append_spawns(out, workers);
    } else if (!has_waited) {
        append_one_call(out, "wait_background_agents", "{}");
    } else {
        append_chunk(out, CHOICE("\"content\":\"done\"", "null"));
        cv_replies_append_end(out, "stop", 1);
    }
    return false;
}
