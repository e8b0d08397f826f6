#include "cli/messages.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "config/text_file.h"
#include "core/command.h"
#include "runtime/slash_command.h"

enum {
    MAX_INPUT_BYTES = 32 * 1024 * 1024
};

/* Returns the owned text, which is blank only if it is optional. */
static char *read_operand(const char *operand, CvMessageNeed need, GError **error)
{
    bool is_input = strcmp(operand, "-") == 0;
    g_autoptr(GString) text =
        is_input ? cv_file_read_stream(stdin, "standard input", MAX_INPUT_BYTES, error)
                 : g_string_new(operand);

    if (!text)
        return NULL;
    cv_file_apply_byte_order_mark(text);

    g_autofree char *message = g_utf8_make_valid(text->str, (gssize)text->len);

    if (need == CV_MESSAGES_OPTIONAL || !cv_text_is_blank(message))
        return g_strdup(is_input ? g_strchomp(message) : message);
    cv_fail(error,
            is_input ? "there is no message: standard input is empty" : "a message is empty");
    return NULL;
}

static bool attach(GString *message, char *const *paths, GError **error)
{
    for (; paths && *paths; paths++) {
        g_autofree char *text = cv_text_file_read(*paths, error);
        g_autofree char *name = cv_text_one_line(*paths, G_MAXINT);
        g_autofree char *quoted = g_markup_escape_text(name, -1);

        if (!text)
            return false;
        g_string_append_printf(message, "\n\n<attached_file path=\"%s\">\n%s\n</attached_file>",
                               quoted, g_strchomp(text));
    }
    return true;
}

typedef struct {
    GPtrArray *commands;
    const CvRoster *roster;
    const CvAgent *agent;     /* who has the conversation by now */
    char *const *attachments; /* until a message has taken them */
} Script;

static bool add_message(Script *script, const char *text, GError **error)
{
    g_autoptr(GString) message = g_string_new(text);

    if (!attach(message, g_steal_pointer(&script->attachments), error))
        return false;
    g_ptr_array_add(script->commands,
                    cv_command_copy((CvCommand){.type = CV_COMMAND_MESSAGE, .text = message->str}));
    return true;
}

static bool add_typed(Script *script, const char *typed, GError **error)
{
    g_auto(CvCommandText) command = {0};

    if (!cv_slash_command_expand(script->agent, typed, &command))
        return add_message(script, typed, error);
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
    return !command.text || add_message(script, command.text, error);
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

GPtrArray *cv_messages_read(const CvRunOptions *options, const CvSetup *setup, CvMessageNeed need,
                            GError **error)
{
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(cv_command_free);
    Script script = {commands, setup->roster, setup->root, options->attachments};
    bool is_read = *options->messages ? add_operands(&script, options->messages, error)
                                      : add_input(&script, need, error);

    if (!is_read || !cv_messages_refuse_attachments(script.attachments, error))
        return NULL;
    return g_steal_pointer(&commands);
}
