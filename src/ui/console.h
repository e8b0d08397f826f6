/* Standard output and standard error of a headless run, and at a terminal, a few status lines that
 * stay below whatever is printed. */
#pragma once

#include "base/output.h"

typedef enum {
    CV_STDOUT,
    CV_STDERR,
} CvStream;

typedef enum {
    CV_STYLE_PLAIN,
    CV_STYLE_BOLD,
    CV_STYLE_DIM,
    CV_STYLE_RED,
    CV_STYLE_GREEN,
    CV_STYLE_YELLOW,
    CV_STYLE_CYAN,
} CvStyle;

/* How to write for one stream. */
typedef struct {
    bool has_colour; /* it is a terminal, and NO_COLOR is not set */
    size_t columns;  /* its terminal's, or ample ones if it is none */
    size_t rows;
} CvLook;

CvLook cv_look_of(int descriptor);

void cv_look_append(CvLook look, GString *out, CvStyle style, const char *text);

typedef struct CvConsole CvConsole;

/* `on_change` runs when a stream has drained or failed. */
CvConsole *cv_console_new(uv_loop_t *loop, CvCallback on_change, void *user);

/* Borrowed. The two are the same when both streams lead to one place, to keep their order. */
CvOutput *cv_console_output(const CvConsole *console, CvStream stream);

bool cv_console_is_terminal(const CvConsole *console, CvStream stream);

/* Whether standard error can show status lines. */
bool cv_console_is_live(const CvConsole *console);

/* Appends `text` for standard error, in colour unless that is no terminal or NO_COLOR is set. */
void cv_console_style(const CvConsole *console, GString *out, CvStyle style, const char *text);

/* Writes `text` as it is: outside text must have been made printable. */
void cv_console_write(CvConsole *console, CvStream stream, const char *text, size_t length);

/* Replaces the status lines, each of which ends in a newline. Printing hides them until the next
 * call. Does nothing in the middle of a line, or while the terminal lags. */
void cv_console_show_status(CvConsole *console, const char *lines);

void cv_console_free(CvConsole *console);
