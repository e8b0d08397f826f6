#include "serve/control/codec.h"

#include <string.h>

#include "core/value_codec.h"

static const struct {
    const char *name;
    bool needs_text;
} commands[] = {
    [CV_COMMAND_MESSAGE] = {"message", .needs_text = true},
    [CV_COMMAND_SWITCH] = {"switch", .needs_text = true},
    [CV_COMMAND_COMPACT] = {"compact"},
    [CV_COMMAND_FINISH] = {"finish"},
    [CV_COMMAND_INPUT] = {"input", .needs_text = true},
    [CV_COMMAND_INTERRUPT] = {"interrupt"},
    [CV_COMMAND_STOP] = {"stop"},
    [CV_COMMAND_ANSWER] = {"answer"},
    [CV_COMMAND_MODEL] = {"model", .needs_text = true},
    [CV_COMMAND_SAFETY] = {"safety"},
    [CV_COMMAND_DESCRIBE] = {"describe"},
    [CV_COMMAND_ABORT] = {"abort"},
    [CV_COMMAND_MERGE] = {"merge"},
    [CV_COMMAND_SUSPEND] = {"suspend"},
};

G_STATIC_ASSERT(G_N_ELEMENTS(commands) == CV_COMMAND_SUSPEND + 1);

json_t *cv_control_encode_command(const CvCommand *command, int64_t id)
{
    json_t *message = json_pack("{ss sI sI}", "command", commands[command->type].name, "id",
                                (json_int_t)id, "question", (json_int_t)command->question);

    cv_json_set_text(message, "task", command->task_id);
    cv_json_set_text(message, "text", command->text);
    return message;
}

static bool find_command(const char *name, CvCommandType *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_strcmp0(name, commands[i].name) == 0) {
            *type = (CvCommandType)i;
            return true;
        }
    }
    return false;
}

bool cv_control_decode_command(const json_t *message, CvCommand *command, GError **error)
{
    const char *name = cv_member_text(message, "command");
    const json_t *task = json_object_get(message, "task");

    *command = (CvCommand){.text = cv_json_get_text(message, "text"),
                           .task_id = json_string_value(task),
                           .question = cv_json_get_integer(message, "question", 0)};
    /* If a bad ID were read as "no task", a command meant for one task would act on all of them. */
    if (task && !command->task_id)
        return cv_fail(error, "'task' must be a task's ID");
    if (!find_command(name, &command->type))
        return cv_fail(error, "there is no command '%s'", name);
    if (commands[command->type].needs_text && !command->text)
        return cv_fail(error, "the command '%s' needs a 'text'", name);
    return true;
}

json_t *cv_control_encode_delta(const CvEvent *delta)
{
    return json_pack("{ss% sb sI ss* ss}", "delta", delta->delta.text, delta->delta.length,
                     "is_reasoning", delta->type == CV_EVENT_REASONING, "offset",
                     (json_int_t)delta->delta.offset, "task", delta->task_id, "agent",
                     delta->agent);
}

bool cv_control_decode_delta(const json_t *message, CvEvent *delta)
{
    const char *text = cv_json_get_text(message, "delta");
    bool is_reasoning = json_is_true(json_object_get(message, "is_reasoning"));

    if (!text)
        return false;
    *delta =
        (CvEvent){.type = is_reasoning ? CV_EVENT_REASONING : CV_EVENT_TEXT,
                  .time_us = g_get_real_time(),
                  .task_id = cv_json_get_text(message, "task"),
                  .agent = cv_member_text(message, "agent"),
                  .delta = {text, strlen(text), (size_t)cv_json_get_integer(message, "offset", 0)}};
    return true;
}
