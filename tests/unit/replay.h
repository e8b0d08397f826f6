/* Plays a CLI's recorded output, from tests/recordings, to its driver. */
#pragma once

#include <string.h>

#include "base/file.h"
#include "harness/connection.h"

static inline void cv_replay_describe(GString *story, const CvHarnessEvent *event, CvMeter *meter)
{
    static const char *const words[] = {[CV_HARNESS_EVENT_CALL] = "call",
                                        [CV_HARNESS_EVENT_QUESTION] = "ask",
                                        [CV_HARNESS_EVENT_DENIAL] = "denial"};
    const json_t *call = json_array_get(event->calls, 0);
    g_autofree char *arguments = call ? cv_json_dump(json_object_get(call, "arguments")) : NULL;
    g_autofree char *summary =
        call ? cv_tool_call_summary(cv_json_get_text(call, "tool"), arguments, 200) : NULL;

    if (call)
        g_string_append_printf(story, "%s %s\n", words[event->type], summary);
    else if (event->type == CV_HARNESS_EVENT_MESSAGE)
        g_string_append_printf(story, "message %s\n", event->text);
    else if (event->type == CV_HARNESS_EVENT_RESULT)
        g_string_append(story, event->is_error ? "result error\n" : "result\n");
    else if (event->type == CV_HARNESS_EVENT_RETRY)
        g_string_append(story, "retry\n");
    else if (event->type == CV_HARNESS_EVENT_USAGE)
        *meter = event->meter;
    else if (event->type == CV_HARNESS_EVENT_TURN_ENDED && event->is_error)
        g_string_append_printf(story, "failed %s\n", event->text);
    else if (event->type == CV_HARNESS_EVENT_TURN_ENDED)
        g_string_append(story, "completed\n");
}

/* Returns a line for each event but deltas and usage, and last "tokens INPUT OUTPUT". The
 * stream is fed in pieces of `size`. */
static inline char *cv_replay(const CvDriver *driver, const char *stream, size_t size)
{
    CvPolicy *policy = cv_policy_new(CV_SAFETY_DEFAULT);
    CvSecrets *secrets = cv_secrets_new();
    CvHarnessJob job = {
        .instruction = "", .message = "Do the task.", .directory = "/project", .policy = policy};
    CvHarnessConnection *connection = cv_harness_connection_new(driver, &job, secrets);
    GString *story = g_string_new(NULL);
    size_t length = strlen(stream);
    CvMeter meter = {0};

    for (size_t at = 0; at < length; at += size)
        cv_harness_connection_feed(connection, stream + at, MIN(size, length - at));
    cv_harness_connection_end(connection);
    for (CvHarnessEvent *event; (event = cv_harness_connection_take_event(connection));
         cv_harness_event_free(event))
        cv_replay_describe(story, event, &meter);
    g_string_append_printf(story, "tokens %ld %ld", (long)meter.total.input_tokens,
                           (long)meter.total.output_tokens);
    cv_harness_connection_free(connection);
    cv_secrets_free(secrets);
    cv_policy_free(policy);
    return g_string_free(story, FALSE);
}

/* Pieces of one byte split it at every byte; the other sizes put several lines in one piece. */
static inline void cv_assert_replay(const CvDriver *driver, const char *name, const char *expected)
{
    static const size_t sizes[] = {1, 2, 7, 100, 1000, 1 << 20};
    g_autofree char *path = g_build_filename(g_getenv("COVEY_TESTS"), "recordings", name, NULL);
    g_autoptr(GString) stream = cv_file_read(path, 1 << 20, NULL);

    g_assert_nonnull(stream);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree char *story = cv_replay(driver, stream->str, sizes[i]);

        g_assert_cmpstr(story, ==, expected);
    }
}
