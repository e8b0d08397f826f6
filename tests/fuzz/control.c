/* What passes through a session's control socket. */
#include "checks.h"
#include "serve/control/codec.h"
#include "targets.h"

void cv_fuzz_control(const GString *input)
{
    g_autoptr(json_t) message = cv_json_parse(input->str, input->len, NULL);
    CvCommand command = {0};
    CvCommand command_again = {0};
    CvEvent delta = {0};
    CvEvent delta_again = {0};

    if (cv_control_decode_command(message, &command, NULL)) {
        g_autoptr(json_t) sent = cv_control_encode_command(&command, 1);

        g_assert_true(cv_control_decode_command(sent, &command_again, NULL));
        g_assert_cmpint(command.type, ==, command_again.type);
        g_assert_cmpint(command.question, ==, command_again.question);
        g_assert_cmpstr(command.task_id, ==, command_again.task_id);
        g_assert_cmpstr(command.text, ==, command_again.text);
    }
    if (cv_control_decode_delta(message, &delta)) {
        g_autoptr(json_t) sent = cv_control_encode_delta(&delta);

        /* Borrowed: a name that was interned would be kept for good. */
        g_assert_true(delta.task_id == cv_json_get_text(message, "task"));
        g_assert_true(cv_control_decode_delta(sent, &delta_again));
        g_assert_cmpstr(delta.delta.text, ==, delta_again.delta.text);
        delta.session_id = "session";
        cv_fuzz_assert_json_lines(&delta);
    }
}
