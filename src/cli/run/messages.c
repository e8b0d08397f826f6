#include "cli/run/messages.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/run/attachments.h"
#include "cli/run/standard_input.h"
#include "core/command.h"
#include "runtime/session/slash_command.h"

/* Returns the owned text, which is blank only if the message is optional. */
static char *read_operand(const char *operand, CvMessageNeed need, GError **error)
{
    bool is_input = strcmp(operand, "-") == 0;
    g_autofree char *message =
        is_input ? cv_standard_input_read(error) : g_utf8_make_valid(operand, -1);

    if (!message || need == CV_MESSAGES_OPTIONAL || !cv_text_is_blank(message))
        return g_steal_pointer(&message);
    cv_fail(error,
            is_input ? "there is no message: standard input is empty" : "a message is empty");
    return NULL;
}

typedef struct {
    GPtrArray *commands;
    const CvRoster *roster;
    const CvAgent *agent; /* This agent has the conversation by now. */
    const char *attached; /* This is set until a message has taken it. */
} Script;

static void add_message(Script *script, const char *text)
{
    g_autofree char *message = g_strconcat(text, g_steal_pointer(&script->attached), NULL);

    g_ptr_array_add(script->commands,
                    cv_command_copy((CvCommand){.type = CV_COMMAND_MESSAGE, .text = message}));
}

static bool add_typed(Script *script, const char *typed, GError **error)
{
    g_auto(CvCommandText) command = {0};

    if (!cv_slash_command_expand(script->agent, typed, &command)) {
        add_message(script, typed);
        return true;
    }
    if (command.url)
        return cv_fail(error, "%s only opens %s, which a headless run cannot do", typed,
                       command.url);
    if (!command.text && !command.agent)
        return cv_fail(error, "%s has nothing to send; add a message after it", typed);
    if (command.agent && strcmp(command.agent, script->agent->config->name) != 0) {
        script->agent = cv_roster_find(script->roster, command.agent);
        g_ptr_array_add(script->commands, cv_command_copy((CvCommand){.type = CV_COMMAND_SWITCH,
                                                                      .text = command.agent}));
    }
    if (command.text)
        add_message(script, command.text);
    return true;
}

static bool add_operands(Script *script, char *const *operands, GError **error)
{
    for (; *operands; operands++) {
        g_autofree char *typed = read_operand(*operands, CV_MESSAGES_REQUIRED, error);

        if (!typed || !add_typed(script, typed, error))
            return false;
    }
    return true;
}

/* With no operand the message is standard input, unless that is a terminal. */
static bool add_input(Script *script, CvMessageNeed need, GError **error)
{
    if (isatty(STDIN_FILENO))
        return need == CV_MESSAGES_OPTIONAL ||
               cv_fail(error, "give a message: covey run [FILE] \"What to do\"");

    g_autofree char *typed = read_operand("-", need, error);

    return typed && (cv_text_is_blank(typed) || add_typed(script, typed, error));
}

bool cv_messages_refuse_attachments(char *const *attachments, GError **error)
{
    return !attachments || cv_fail(error, "--attach needs a message on the command line");
}

GPtrArray *cv_messages_read_with(const CvRunOptions *options, const CvSetup *setup,
                                 CvMessageNeed need, const char *attached, GError **error)
{
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(cv_command_free);
    Script script = {commands, setup->roster, setup->root, attached};
    bool is_read = *options->messages ? add_operands(&script, options->messages, error)
                                      : add_input(&script, need, error);

    if (is_read && !cv_text_is_blank(script.attached))
        is_read = cv_fail(error, "--attach needs a message on the command line");
    return is_read ? g_steal_pointer(&commands) : NULL;
}

GPtrArray *cv_messages_read(const CvRunOptions *options, const CvSetup *setup, CvMessageNeed need,
                            GError **error)
{
    g_autofree char *attached = cv_attachments_read(options, error);

    return attached ? cv_messages_read_with(options, setup, need, attached, error) : NULL;
}
