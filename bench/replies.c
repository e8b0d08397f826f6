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

static const char tool_role[] = "\"role\":\"tool\"";
static const char wait_name[] = "\"wait_background_agents\"";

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

void cv_replies_append_delta(GString *out, const CvWorkload *workload)
{
    static GString *delta;

    if (workload->has_stamps) {
        append_chunk(out, CHOICE("\"content\":\" %" G_GINT64_FORMAT "\"", "null"),
                     g_get_monotonic_time());
        return;
    }
    if (!delta) {
        g_autoptr(GString) words = g_string_new(NULL);

        for (int i = 0; i < workload->words_per_delta; i++)
            g_string_append(words, " word");
        delta = g_string_new(NULL);
        append_chunk(delta, CHOICE("\"content\":\"%s\"", "null"), words->str);
    }
    g_string_append_len(out, delta->str, (gssize)delta->len);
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

static int count(const char *text, const char *part)
{
    int found = 0;

    for (; (text = strstr(text, part)); text += strlen(part))
        found++;
    return found;
}

/* Returns what follows the last order in the lead's history, or NULL. */
static const char *since_order(const char *body)
{
    const char *last = NULL;

    for (; (body = strstr(body, "\"Go.\"")); body++)
        last = body;
    return last;
}

static void append_thought(GString *out, int number, const CvWorkload *workload)
{
    g_autofree char *arguments =
        g_strdup_printf("{\\\"thought\\\":\\\"Plan step %d of the answer.%*s\\\"}", number,
                        workload->thought_bytes, "");

    append_one_call(out, "think", arguments);
}

/* This and append_lead return what cv_replies_append does. */
static bool append_worker(GString *out, const char *body, const CvWorkload *workload)
{
    int thoughts = count(body, tool_role);

    if (thoughts >= workload->thoughts)
        return true;
    append_thought(out, thoughts, workload);
    return false;
}

static bool append_lead(GString *out, const char *body, int workers)
{
    const char *turn = since_order(body);

    if (!turn)
        return true;
    if (!strstr(turn, tool_role)) {
        append_spawns(out, workers);
    } else if (strstr(body, wait_name) && !strstr(turn, wait_name)) {
        append_one_call(out, "wait_background_agents", "{}");
    } else {
        append_chunk(out, CHOICE("\"content\":\"done\"", "null"));
        cv_replies_append_end(out, "stop", 1);
    }
    return false;
}

/* A request is searched and not parsed, so that the server takes little of the machine. */
bool cv_replies_append(GString *out, const char *body, const CvWorkload *workload)
{
    g_string_append(out, "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
                         "Transfer-Encoding: chunked\r\n\r\n");
    append_chunk(out, CHOICE("\"role\":\"assistant\",\"content\":\"\"", "null"));
    if (strstr(body, "\"model\":\"lead\""))
        return append_lead(out, body, workload->workers);
    return append_worker(out, body, workload);
}
