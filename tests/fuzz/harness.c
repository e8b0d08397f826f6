/* What a coding CLI prints, for each driver. */
#include "checks.h"
#include "harness/calls.h"
#include "harness/connection.h"
#include "harness/drivers.h"
#include "story.h"
#include "targets.h"

static void describe_events(GString *story, CvHarnessConnection *connection,
                            const CvHarnessEvent *event)
{
    const CvUsage *total = &event->meter.total;

    g_assert_true(total->input_tokens >= 0 && total->output_tokens >= 0 && total->cost >= 0);
    /* Where one piece of text ends and the next begins does depend on the cuts. */
    if (event->type == CV_HARNESS_EVENT_TEXT || event->type == CV_HARNESS_EVENT_REASONING)
        return;
    g_string_append_printf(story, "%d %d ", event->type, event->is_error);
    cv_fuzz_tell_masked(story, event->text);
    for (size_t i = 0; i < json_array_size(event->calls); i++)
        cv_fuzz_tell(story, cv_call_action(json_array_get(event->calls, i), "/project").tool);
    if (event->type == CV_HARNESS_EVENT_QUESTION)
        cv_harness_connection_answer(connection, event, story->len % 2 ? "no" : NULL);
}

static void read_harness(const GString *input, size_t size, const void *driver, GString *story)
{
    CvPolicy *policy = cv_policy_new(CV_SAFETY_DEFAULT);
    CvHarnessJob job = {
        .instruction = "", .message = "Do the task.", .directory = "/project", .policy = policy};
    CvHarnessConnection *connection = cv_harness_connection_new(driver, &job, cv_fuzz_secrets());

    for (size_t at = 0; at < input->len; at += size)
        cv_harness_connection_feed(connection, input->str + at, MIN(size, input->len - at));
    cv_harness_connection_steer(connection, "Be brief.");
    cv_harness_connection_feed_errors(connection, input->str, input->len);
    cv_harness_connection_interrupt(connection);
    cv_harness_connection_allowed_silence_ms(connection);
    cv_harness_connection_end(connection);
    for (CvHarnessEvent *event; (event = cv_harness_connection_take_event(connection));
         cv_harness_event_free(event))
        describe_events(story, connection, event);

    g_autofree char *errors = cv_harness_connection_error_tail(connection);

    cv_fuzz_assert_printable(errors);
    cv_harness_connection_free(connection);
    cv_policy_free(policy);
}

void cv_fuzz_harness(const GString *input)
{
    for (const CvDriver *const *driver = cv_drivers; *driver; driver++)
        cv_fuzz_assert_cuts_do_not_matter(read_harness, input, *driver);
}
