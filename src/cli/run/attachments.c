#include "cli/run/attachments.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/run/input_origin.h"
#include "cli/run/standard_input.h"
#include "config/text_file.h"
#include "core/attached_image.h"

static const char input_name[] = "standard input";

static void append_text(GString *out, const char *path, const char *text)
{
    g_autofree char *name = cv_text_one_line(path, G_MAXINT);
    g_autofree char *quoted = g_markup_escape_text(name, -1);

    g_string_append_printf(out, "\n\n<attached_file path=\"%s\">\n%s\n</attached_file>", quoted,
                           text);
}

static bool append_image(GString *out, const char *path, GError **error)
{
    g_autofree char *tag = cv_attached_image_tag(path, error);

    if (tag)
        g_string_append_printf(out, "\n\n%s", tag);
    return tag != NULL;
}

static bool append_file(GString *out, const char *path, GError **error)
{
    if (cv_attached_image_is_at(path))
        return append_image(out, path, error);

    g_autofree char *text = cv_text_file_read(path, error);

    if (text)
        append_text(out, path, g_strchomp(text));
    return text != NULL;
}

static bool append_named_input(GString *out, GError **error)
{
    g_autofree char *text = cv_standard_input_read(error);

    if (!text)
        return false;
    append_text(out, input_name, text);
    return *text || cv_fail(error, "there is nothing to attach: standard input is empty");
}

static bool append_offered_input(GString *out, GError **error)
{
    g_autofree char *text = cv_standard_input_read_offered(error);

    if (text && *text) {
        append_text(out, input_name, text);
        fprintf(stderr, "covey: attached %zu bytes from standard input\n", strlen(text));
    }
    return text != NULL;
}

static size_t count_dashes(char *const *words)
{
    size_t count = 0;

    for (; words && *words; words++)
        count += strcmp(*words, "-") == 0;
    return count;
}

static size_t count_uses_of_input(const CvRunOptions *options)
{
    return count_dashes(options->flags.attachments) + count_dashes(options->messages) +
           !*options->messages + (g_strcmp0(options->flags.each, "-") == 0);
}

static bool names_input(char *const *paths)
{
    while (paths && *paths && !cv_input_is_at(*paths))
        paths++;
    return paths && *paths;
}

/* With --env-from-file /dev/stdin, for example, the input holds keys that are not for a model. */
static bool is_input_a_named_file(const CvRunOptions *options)
{
    return (options->flags.each && cv_input_is_at(options->flags.each)) ||
           (options->path && cv_input_is_at(options->path)) ||
           names_input(options->flags.env_files) || names_input(options->flags.prompt_files) ||
           names_input(options->flags.attachments);
}

char *cv_attachments_read(const CvRunOptions *options, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    size_t uses = count_uses_of_input(options);

    if (uses > 1 && count_dashes(options->flags.attachments) > 0) {
        cv_fail(error,
                "--attach - needs standard input to itself, and a message on the command line");
        return NULL;
    }
    for (char *const *path = options->flags.attachments; path && *path; path++) {
        bool is_input = strcmp(*path, "-") == 0;

        if (!(is_input ? append_named_input(out, error) : append_file(out, *path, error)))
            return NULL;
    }
    if (uses == 0 && !is_input_a_named_file(options) && !append_offered_input(out, error))
        return NULL;
    return g_string_free(g_steal_pointer(&out), FALSE);
}
