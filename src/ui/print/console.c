#include "ui/print/console.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "view/look.h"

static const char erase_below[] = "\r\033[J";

struct CvConsole {
    CvOutput *outputs[CV_STDERR + 1];
    bool is_terminal[CV_STDERR + 1];
    bool is_live;
    bool shows_status;
    bool is_mid_line; /* the last write to standard error's destination ended mid-line */
};

CvConsole *cv_console_new(uv_loop_t *loop, CvCallback on_change, void *user)
{
    CvConsole *console = g_new0(CvConsole, 1);
    struct stat out = {0};
    struct stat error = {0};

    fstat(STDOUT_FILENO, &out);
    fstat(STDERR_FILENO, &error);
    console->outputs[CV_STDOUT] = cv_output_new(loop, STDOUT_FILENO, on_change, user);
    console->outputs[CV_STDERR] = out.st_dev == error.st_dev && out.st_ino == error.st_ino
                                      ? console->outputs[CV_STDOUT]
                                      : cv_output_new(loop, STDERR_FILENO, on_change, user);
    console->is_terminal[CV_STDOUT] = isatty(STDOUT_FILENO);
    console->is_terminal[CV_STDERR] = cv_is_capable_terminal(STDERR_FILENO);
    /* The program at the end of a pipe may well print to the same terminal. */
    console->is_live = console->is_terminal[CV_STDERR] && !S_ISFIFO(out.st_mode);
    return console;
}

CvOutput *cv_console_output(const CvConsole *console, CvStream stream)
{
    return console->outputs[stream];
}

bool cv_console_is_terminal(const CvConsole *console, CvStream stream)
{
    return console->is_terminal[stream];
}

bool cv_console_is_live(const CvConsole *console)
{
    return console->is_live;
}

void cv_console_write(CvConsole *console, CvStream stream, const char *text, size_t length)
{
    CvOutput *output = console->outputs[stream];

    if (length == 0)
        return;
    if (output == console->outputs[CV_STDERR]) {
        if (console->shows_status)
            cv_output_write(output, erase_below, strlen(erase_below));
        if (console->is_mid_line && stream == CV_STDERR)
            cv_output_write(output, "\n", 1);
        console->shows_status = false;
        console->is_mid_line = text[length - 1] != '\n';
    }
    cv_output_write(output, text, length);
}

/* The cursor goes back to where the lines start and wrapping is off while they are drawn, so
 * erasing them is always right, whatever their width and however the window has changed. */
void cv_console_show_status(CvConsole *console, const char *lines)
{
    CvOutput *output = console->outputs[CV_STDERR];
    g_autoptr(GString) drawing = g_string_new(NULL);
    int count = 0;

    if (console->is_mid_line || !cv_output_is_empty(output))
        return;
    for (const char *at = strchr(lines, '\n'); at; at = strchr(at + 1, '\n'))
        count++;
    g_string_printf(drawing, "%s\033[?7l%s\033[?7h\033[%dA", erase_below, lines, count);
    cv_output_write(output, drawing->str, drawing->len);
    console->shows_status = true;
}

void cv_console_free(CvConsole *console)
{
    if (console->outputs[CV_STDERR] != console->outputs[CV_STDOUT])
        cv_output_free(console->outputs[CV_STDERR]);
    cv_output_free(console->outputs[CV_STDOUT]);
    g_free(console);
}
