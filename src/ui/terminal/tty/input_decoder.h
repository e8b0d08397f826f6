/* Turns what a terminal sends into keys, clicks and pastes. Does no I/O.
 *
 * curses is not asked, as it reads a paste with a system call for each byte, and knows the mouse
 * and modified keys only where terminfo happens to list them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CV_CONTROL(letter) ((letter) % 32)

/* A stroke's code is a character, a control character or one of these. */
enum {
    CV_STROKE_TAB = '\t',
    CV_STROKE_NEWLINE = '\n', /* Ctrl+J, or Shift+Enter where the terminal tells it apart */
    CV_STROKE_ENTER = '\r',
    CV_STROKE_ESCAPE = 0x1B,
    CV_STROKE_BACKSPACE = 0x7F,
    CV_STROKE_UP = 0x110000,
    CV_STROKE_DOWN,
    CV_STROKE_RIGHT,
    CV_STROKE_LEFT,
    CV_STROKE_HOME,
    CV_STROKE_END,
    CV_STROKE_PAGE_UP,
    CV_STROKE_PAGE_DOWN,
    CV_STROKE_DELETE,
    CV_STROKE_BACK_TAB,
    CV_STROKE_F1,
    CV_STROKE_PASTE,
    CV_STROKE_PASTE_TOO_LONG,
    CV_STROKE_CLICK,
    CV_STROKE_WHEEL_UP,
    CV_STROKE_WHEEL_DOWN,
    CV_STROKE_ALT = 0x200000, /* added to a code; on the keys that move, Ctrl counts as well */
};

enum {
    CV_MAX_PASTE_MIB = 16
};

typedef struct {
    gunichar code;
    const char *text; /* of a paste: valid UTF-8, whose lines end in newlines */
    int x;            /* of the mouse, from 0 */
    int y;
} CvStroke;

/* `stroke` is borrowed for the call. The callback must not feed or free the reader. */
typedef void (*CvStrokeFn)(const CvStroke *stroke, void *user);

typedef struct CvStrokeReader CvStrokeReader;

/* Returns an owned reader. `user` is borrowed until it is freed. */
CvStrokeReader *cv_stroke_reader_new(CvStrokeFn on_stroke, void *user);

/* Returns how many milliseconds to wait for more before calling cv_stroke_reader_give_up, or 0 if
 * nothing is unfinished. */
unsigned cv_stroke_reader_feed(CvStrokeReader *reader, const char *bytes, size_t length);

/* Takes what is unfinished as it stands: a lone ESC is then the Escape key. */
void cv_stroke_reader_give_up(CvStrokeReader *reader);

void cv_stroke_reader_free(CvStrokeReader *reader);

bool cv_stroke_is_character(const CvStroke *stroke);
bool cv_stroke_is_mouse(const CvStroke *stroke);

/* How many rows the stroke moves in a view of `height` rows: negative is up, and 0 is not at all.
 * Knows arrows, j and k, the page keys, Home and End with g and G, and the wheel. */
int cv_stroke_rows(const CvStroke *stroke, int height);

/* How far Home and End move: more than any view has, and safe to add to a position. */
enum {
    CV_ALL_ROWS = G_MAXINT / 4
};
