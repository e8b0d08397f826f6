#include "cli/messages.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "config/text_file.h"
#include "runtime/slash_command.h"

enum {
    MAX_INPUT_BYTES = 32 * 1024 * 1024
};

static char *read_operand(const char *operand, GError **error)
{
    bool is_input = strcmp(operand, "-") == 0;
    g_autoptr(GString) text =
        is_input ? cv_file_read_stream(stdin, "standard input", MAX_INPUT_BYTES, error)
                 : g_string_new(operand);

    if (!text)
        return NULL;
    cv_file_drop_byte_order_mark(text);

    g_autofree char *message = g_utf8_make_valid(text->str, (gssize)text->len);

    if (!cv_text_is_blank(message))
        return g_strdup(is_input ? g_strchomp(message) : message);
    cv_fail(error,
            is_input ? "there is no message: standard input is empty" : "a message is empty");
    return NULL;
}

static char *expand(const CvAgent *root, const char *typed, GError **error)
{
    g_auto(CvCommandText) command = {0};

    if (!cv_slash_command_expand(root, typed, &command))
        return g_strdup(typed);
    if (command.url)
        cv_fail(error, "%s only opens %s, which a headless run cannot do", typed, command.url);
    else if (command.agent && strcmp(command.agent, root->config->name) != 0)
        cv_fail(error, "%s changes the agent; run with --agent %s", typed, command.agent);
    else if (!command.text)
        cv_fail(error, "%s has nothing to send; add a message after it", typed);
    else
        return g_steal_pointer(&command.text);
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

static char *read_message(const char *operand, const CvAgent *root, char *const *attachments,
                          GError **error)
{
    g_autofree char *typed = read_operand(operand, error);
    g_autofree char *expanded = typed ? expand(root, typed, error) : NULL;
    g_autoptr(GString) message = g_string_new(expanded);

    return expanded && attach(message, attachments, error) ? g_strdup(message->str) : NULL;
}

char **cv_messages_read(const CvRunOptions *options, const CvAgent *root, GError **error)
{
    static const char *const from_input[] = {"-", NULL};
    const char *const *given = (const char *const *)options->messages;
    const char *const *operands = *given ? given : from_input;
    g_autoptr(GStrvBuilder) messages = g_strv_builder_new();

    if (!*given && isatty(STDIN_FILENO)) {
        cv_fail(error, "give a message: covey run [FILE] \"What to do\"");
        return NULL;
    }
    for (size_t i = 0; operands[i]; i++) {
        g_autofree char *message =
            read_message(operands[i], root, i == 0 ? options->attachments : NULL, error);

        if (!message)
            return NULL;
        g_strv_builder_add(messages, message);
    }
    return g_strv_builder_end(messages);
}
