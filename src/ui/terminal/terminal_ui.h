/* The full-screen front end. It knows a session only by its events and by the commands that it
 * sends, so the session may be in another process. Given every record from the first, it shows what
 * it would have shown live. A process has one UI at a time. */
#pragma once

#include "base/loop.h"
#include "core/command.h"
#include "core/event.h"
#include "ui/print/unmerged_list.h"

typedef struct CvTerminalUi CvTerminalUi;

typedef enum {
    CV_UI_QUIT,        /* the session has finished */
    CV_UI_NEW_SESSION, /* it has finished, and the user wants another */
    CV_UI_DETACH,      /* the user has left without waiting for it, so it may still run */
} CvUiEnding;

typedef struct {
    CvUiEnding ending;
    int signal_number; /* the signal that caused it, or 0 */
    bool is_unasked;   /* the session finished by itself */
} CvUiOutcome;

typedef struct {
    /* `command` is borrowed for the call. Never called from inside an event. */
    void (*send)(CvCommand command, void *user);

    /* Runs once, perhaps from inside an event. The UI must not be freed before it has returned. */
    void (*on_end)(CvUiOutcome outcome, void *user);

    void *user;

    /* Set if the session belongs to another process, so that a signal leaves it running. Otherwise
     * a signal ends the session as in a headless run, and CV_UI_DETACH with a signal means that the
     * user would not wait for it to end. */
    bool is_attached;

    const char *warnings; /* to show at the start, or NULL */
} CvTerminalUiOptions;

/* Returns an owned UI, which has taken over the controlling terminal and its signals. Fails if
 * there is no terminal to draw on. `options` is copied. */
CvTerminalUi *cv_terminal_ui_new(uv_loop_t *loop, const CvTerminalUiOptions *options,
                                 GError **error);

/* The listener is borrowed from the UI. */
CvListener *cv_terminal_ui_listener(CvTerminalUi *ui);

/* Returns owned, printable lines to leave on the terminal: the totals and any unmerged work,
 * after the root's error if its last turn failed. NULL if the session has never had a turn. */
char *cv_terminal_ui_summary(const CvTerminalUi *ui, CvSiftFn sift);

/* Restores the terminal. No event may reach the UI's listener afterwards. */
void cv_terminal_ui_free(CvTerminalUi *ui);
