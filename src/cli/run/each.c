#include "cli/run/each.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/run/attachments.h"
#include "cli/run/messages.h"
#include "config/text_file.h"
#include "core/command.h"

enum {
    MAX_LIST_BYTES = 32 * 1024 * 1024
};

/* With no {} in the message, the item goes after it, as with xargs. */
static char *fill_in(const char *message, const char *item)
{
    g_auto(GStrv) parts = g_strsplit(message, "{}", -1);

    return parts[0] && parts[1] ? g_strjoinv(item, parts) : g_strjoin(" ", message, item, NULL);
}

void cv_each_init(CvEach *each, GPtrArray *items, const char *message, const char *attached)
{
    *each = (CvEach){items, g_strdup(message), g_strdup(attached),
                     g_ptr_array_new_with_free_func(g_free)};
    for (guint i = 0; i < items->len; i++) {
        g_autofree char *filled = fill_in(message, items->pdata[i]);

        g_ptr_array_add(each->messages, g_strconcat(filled, attached, NULL));
    }
}

static GPtrArray *split_items(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GPtrArray *items = g_ptr_array_new_with_free_func(g_free);

    for (char **line = lines; *line; line++) {
        if (!cv_text_is_blank(*line))
            g_ptr_array_add(items, g_strdup(g_strchomp(*line)));
    }
    return items;
}

static bool read_items(CvEach *each, const char *source, const char *message, const char *attached,
                       GError **error)
{
    bool is_input = strcmp(source, "-") == 0;
    const char *name = is_input ? "standard input" : source;
    g_autoptr(GString) content = is_input ? cv_file_read_stream(stdin, name, MAX_LIST_BYTES, error)
                                          : cv_file_read(source, MAX_LIST_BYTES, error);
    g_autofree char *text = content ? cv_text_file_decode(content, name, error) : NULL;
    g_autofree char *shown = cv_text_one_line(name, G_MAXINT);

    if (!text)
        return false;
    cv_each_init(each, split_items(text), message, attached);
    if (each->items->len == 0)
        fprintf(stderr, "covey: warning: %s has no lines, so no task runs\n", shown);
    return true;
}

static bool check_operands(const CvRunOptions *options, GError **error)
{
    if (g_strv_length(options->messages) != 1)
        return cv_fail(error, "--each needs one message, such as \"Review {}\"");
    return strcmp(options->messages[0], "-") != 0 || strcmp(options->flags.each, "-") != 0 ||
           cv_fail(error, "standard input can hold the lines of --each or the message, not both");
}

GPtrArray *cv_each_read(const CvRunOptions *options, const CvSetup *setup, CvEach *each,
                        GError **error)
{
    g_autofree char *attached =
        check_operands(options, error) ? cv_attachments_read(options, error) : NULL;
    g_autoptr(GPtrArray) commands =
        attached ? cv_messages_read_with(options, setup, CV_MESSAGES_REQUIRED, NULL, error) : NULL;

    if (!commands)
        return NULL;

    const CvCommand *first = commands->len > 0 ? commands->pdata[0] : NULL;

    if (!first || first->type != CV_COMMAND_MESSAGE)
        cv_fail(error, "with --each, choose the agent by --agent and not by a command");
    else if (read_items(each, options->flags.each, first->text, attached, error))
        return g_steal_pointer(&commands);
    return NULL;
}

void cv_each_clear(CvEach *each)
{
    g_clear_pointer(&each->message, g_free);
    g_clear_pointer(&each->attached, g_free);
    g_clear_pointer(&each->items, g_ptr_array_unref);
    g_clear_pointer(&each->messages, g_ptr_array_unref);
}
