/* Turns what a terminal sends into keys, clicks and pastes. Does no I/O.
 *
 * curses is not used for input, because it reads a paste with a system call for each byte, and
 * knows the mouse and modified keys only where terminfo happens to list them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CV_CONTROL(letter) ((letter) % 32)

/* An input event's code is a character, a control character or one of these. */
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

/* `input` is borrowed for the call. The callback must not feed or free the decoder. */
typedef void (*CvInputEventFn)(const CvInputEvent *input, void *user);

typedef struct CvInputDecoder CvInputDecoder;

/* Returns an owned decoder. `user` is borrowed until the decoder is freed. */
CvInputDecoder *cv_input_decoder_new(CvInputEventFn on_input, void *user);

/* Returns how many milliseconds to wait for more before calling cv_input_decoder_give_up, or 0 if
 * nothing is unfinished. */
unsigned cv_input_decoder_feed(CvInputDecoder *decoder, const char *bytes, size_t length);

/* Decodes an unfinished sequence as it stands, so a lone ESC becomes the Escape key. */
void cv_input_decoder_give_up(CvInputDecoder *decoder);

void cv_input_decoder_free(CvInputDecoder *decoder);

bool cv_input_event_is_character(const CvInputEvent *input);
bool cv_input_event_is_mouse(const CvInputEvent *input);

/* Returns how many rows the input moves in a view of `height` rows: negative is up, and 0 is not at
 * all. Handles arrows, j and k, the page keys, Home and End with g and G, and the wheel. */
int cv_input_event_rows(const CvInputEvent *input, int height);

/* How far Home and End move: more than any view has, and safe to add to a position. */
enum {
    CV_ALL_ROWS = G_MAXINT / 4
};
