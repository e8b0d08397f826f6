#include "cli/printing.h"

#include <errno.h>
#include <unistd.h>

#include "base/text.h"

enum {
    MAX_ERROR_CHARACTERS = 2000
};

void cv_print_error(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *line = cv_text_one_line(message, MAX_ERROR_CHARACTERS);

    va_end(arguments);
    fprintf(stderr, "covey: error: %s\n", line);
}

void cv_print_json(json_t *value)
{
    g_autofree char *line = cv_json_dump(value);

    puts(line);
    json_decref(value);
}

void cv_print_text(FILE *stream, const char *text, size_t length)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    if (stream == stdout && !isatty(STDOUT_FILENO))
        g_string_append_len(shown, text, (gssize)length);
    else
        cv_text_append_printable(shown, text, length);
    fwrite(shown->str, 1, shown->len, stream);
}

/* The stream remembers that it has failed, but not why. */
int cv_print_flush(void)
{
    static int first_error;

    if ((fflush(stdout) != 0 || ferror(stdout)) && first_error == 0)
        first_error = errno ? errno : EIO;
    return first_error;
}
