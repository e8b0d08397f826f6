/* The controlling terminal, taken over: its modes, its signals and its bytes both ways.
 * Nothing here waits for the terminal, except for a moment when giving it back. */
#pragma once

#include "base/loop.h"
#include "ui/terminal/tty/canvas.h"
#include "ui/terminal/tty/input_decoder.h"

typedef struct CvScreen CvScreen;

/* None of these may free the screen. */
typedef struct {
    CvInputEventFn on_stroke;

    /* Draws a frame on a blank canvas of the terminal's size. */
    void (*draw)(CvCanvas *canvas, void *user);

    /* SIGINT, SIGTERM or SIGHUP came. A terminal that has gone counts as SIGHUP. */
    void (*on_stop_signal)(int number, void *user);
} CvScreenHandler;

/* Returns an owned screen, or fails if there is no terminal that can be drawn on. `user` is
 * borrowed until it is closed. A process has one at a time. */
CvScreen *cv_screen_open(uv_loop_t *loop, CvScreenHandler handler, void *user, GError **error);

/* Asks for a frame no later than `interval_ms` after the last. A terminal that has yet to take the
 * last gets the next when it has. Strokes and resizing ask for one by themselves. */
void cv_screen_invalidate(CvScreen *screen, unsigned interval_ms);

/* Draws all of it again, over whatever another program has written. */
void cv_screen_repaint(CvScreen *screen);

/* Gives the terminal back and stops the process. Returns once that has been continued. */
void cv_screen_suspend(CvScreen *screen);

/* Gives the terminal back as it was found, and frees the screen. */
void cv_screen_close(CvScreen *screen);
