/* Writes the standard output and standard error of a headless run. At a terminal, it keeps a few
 * status lines below whatever is printed. */
#pragma once

#include "base/output.h"

typedef enum {
    CV_STDOUT,
    CV_STDERR,
} CvStream;

typedef struct CvConsole CvConsole;

/* Returns an owned console. `on_change` runs on the loop when a stream has drained or failed. */
CvConsole *cv_console_new(uv_loop_t *loop, CvCallback on_change, void *user);

/* Returns a borrowed output. Streams that lead to one place share it, to keep their order. */
CvOutput *cv_console_output(const CvConsole *console, CvStream stream);

/* On standard error, a dumb terminal does not count as a terminal. */
bool cv_console_is_terminal(const CvConsole *console, CvStream stream);

/* Whether standard error can show status lines. */
bool cv_console_is_live(const CvConsole *console);

/* Writes `text` as it is: outside text must have been made printable. */
void cv_console_write(CvConsole *console, CvStream stream, const char *text, size_t length);

/* Replaces the status lines, each of which ends in a newline. Printing hides them until the next
 * call. Does nothing in the middle of a line, or while the terminal lags. */
void cv_console_show_status(CvConsole *console, const char *lines);

/* Drops any output that has not been written. */
void cv_console_free(CvConsole *console);
