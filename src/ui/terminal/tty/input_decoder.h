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
    CV_INPUT_EVENT_TAB = '\t',
    CV_INPUT_EVENT_NEWLINE = '\n', /* Ctrl+J, or Shift+Enter where the terminal tells it apart */
    CV_INPUT_EVENT_ENTER = '\r',
    CV_INPUT_EVENT_ESCAPE = 0x1B,
    CV_INPUT_EVENT_BACKSPACE = 0x7F,
    CV_INPUT_EVENT_UP = 0x110000,
    CV_INPUT_EVENT_DOWN,
    CV_INPUT_EVENT_RIGHT,
    CV_INPUT_EVENT_LEFT,
    CV_INPUT_EVENT_HOME,
    CV_INPUT_EVENT_END,
    CV_INPUT_EVENT_PAGE_UP,
    CV_INPUT_EVENT_PAGE_DOWN,
    CV_INPUT_EVENT_DELETE,
    CV_INPUT_EVENT_BACK_TAB,
    CV_INPUT_EVENT_F1,
    CV_INPUT_EVENT_PASTE,
    CV_INPUT_EVENT_PASTE_TOO_LONG,
    CV_INPUT_EVENT_CLICK,
    CV_INPUT_EVENT_WHEEL_UP,
    CV_INPUT_EVENT_WHEEL_DOWN,
    CV_INPUT_EVENT_ALT = 0x200000, /* added to a code; on the keys that move, Ctrl counts as well */
};

enum {
    CV_MAX_PASTE_MIB = 16
};

typedef struct {
    gunichar code;
    const char *text; /* of a paste: valid UTF-8, whose lines end in newlines */
    int x;            /* of the mouse, from 0 */
    int y;
} CvInputEvent;

/* `stroke` is borrowed for the call. The callback must not feed or free the reader. */
typedef void (*CvInputEventFn)(const CvInputEvent *stroke, void *user);

typedef struct CvInputDecoder CvInputDecoder;

/* Returns an owned reader. `user` is borrowed until it is freed. */
CvInputDecoder *cv_input_decoder_new(CvInputEventFn on_stroke, void *user);

/* Returns how many milliseconds to wait for more before calling cv_input_decoder_give_up, or 0 if
 * nothing is unfinished. */
unsigned cv_input_decoder_feed(CvInputDecoder *reader, const char *bytes, size_t length);

/* Takes what is unfinished as it stands: a lone ESC is then the Escape key. */
void cv_input_decoder_give_up(CvInputDecoder *reader);

void cv_input_decoder_free(CvInputDecoder *reader);

bool cv_input_event_is_character(const CvInputEvent *stroke);
bool cv_input_event_is_mouse(const CvInputEvent *stroke);

/* How many rows the stroke moves in a view of `height` rows: negative is up, and 0 is not at all.
 * Knows arrows, j and k, the page keys, Home and End with g and G, and the wheel. */
int cv_input_event_rows(const CvInputEvent *stroke, int height);

/* How far Home and End move: more than any view has, and safe to add to a position. */
enum {
    CV_ALL_ROWS = G_MAXINT / 4
};
