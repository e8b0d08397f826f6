/* Takes over the controlling terminal: its modes, its signals, its input and its output. Nothing
 * here waits for the terminal, except briefly when restoring it. */
#pragma once

#include "base/loop.h"
#include "ui/terminal/tty/canvas.h"
#include "ui/terminal/tty/input_decoder.h"

typedef struct CvScreen CvScreen;

/* None of these may free the screen. */
typedef struct {
    CvInputEventFn on_input;

    /* Draws a frame on a blank canvas of the terminal's size. */
    void (*draw)(CvCanvas *canvas, void *user);

    /* SIGINT, SIGTERM or SIGHUP came. A terminal that has gone counts as SIGHUP. */
    void (*on_stop_signal)(int number, void *user);
} CvScreenHandler;

/* Returns an owned screen, or fails if there is no terminal that can be drawn on. `user` is
 * borrowed until it is closed. A process has one screen at a time. */
CvScreen *cv_screen_open(uv_loop_t *loop, CvScreenHandler handler, void *user, GError **error);

/* Requests a frame no later than `interval_ms` after the last. If the terminal is still reading the
 * last frame, the next waits for it. Input and resizing request a frame by themselves. */
void cv_screen_invalidate(CvScreen *screen, unsigned interval_ms);

/* Redraws the whole screen, over whatever another program has written. */
void cv_screen_repaint(CvScreen *screen);

/* Restores the terminal and stops the process. Returns once the process has been continued. */
void cv_screen_suspend(CvScreen *screen);

/* Restores the terminal as it was found, and frees the screen. */
void cv_screen_close(CvScreen *screen);
