/* The state that the parts of the terminal UI share, and what they ask of each other. */
#pragma once

#include "ui/terminal/panels/inspector.h"
#include "ui/terminal/panels/question.h"
#include "ui/terminal/panels/task_panel.h"
#include "ui/terminal/terminal_ui.h"
#include "ui/terminal/tty/screen.h"

/* The panes, in the order in which Tab visits them. */
typedef enum {
    CV_PANE_EDITOR,
    CV_PANE_QUESTION,
    CV_PANE_TASKS,
    CV_PANE_AGENTS,
    CV_PANE_CHAT,
    CV_PANE_TRANSCRIPT,
    CV_PANE_FACTS,
} CvPane;

enum {
    CV_PANE_COUNT = CV_PANE_FACTS + 1
};

/* `value` is that of the choice. The popup has closed by then. */
typedef void (*CvChoiceFn)(CvTerminalUi *ui, int value);

/* A key that answers the question, unless it turns out to start a word. */
typedef struct {
    gunichar code;
    size_t count; /* how often it was pressed; 0 if no key is held */
    int decision;
} CvHeldKey;

struct CvTerminalUi {
    CvListener listener; /* first, so the handle converts back */
    CvTerminalUiOptions options;
    CvScreen *screen;
    CvViewModel view_model;
    char *warnings; /* kept until they are shown in the chat */

    CvPane focus;
    CvRect boxes[CV_PANE_COUNT]; /* as last drawn; empty for a hidden pane */
    char *toast;                 /* replaces the hints until the next input */

    CvLogView chat;
    CvList agents;
    CvTaskPanel tasks;
    bool is_zoomed; /* the task tree has the whole width */
    CvInspector inspector;
    CvTimer *next_overview; /* toolsets change state without an event */

    CvEditor *editor;
    CvEditor *task_editor;
    CvTaskCard *addressee; /* the recipient of `task_editor`; NULL while `editor` is in use */
    CvPane focus_before_message;
    CvList completions;

    CvQuestionView *question; /* the oldest open question */
    bool is_question_open;    /* else it is only announced; see answering.h */
    CvTimer *question_timer;  /* ends the announcement, or the wait after `held` */
    CvHeldKey held;
    CvPane focus_before_question;
    bool is_question_unvisited; /* Tab then leads to it from anywhere */
    CvDialog *popup;            /* takes all input */
    CvChoiceFn on_choice;

    bool is_quitting; /* the UI only waits for the session to finish */
    bool has_ended;   /* on_end has run */
    CvUiOutcome outcome;
    CvSoon late_turn; /* deferred, because an event handler may not send a command */
};

/* Must not be called from inside an event. */
void cv_ui_send(CvTerminalUi *ui, CvCommand command);

/* Shows a message in place of the hints, until the next input. */
void cv_ui_toast(CvTerminalUi *ui, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether the pane can have the focus now. */
bool cv_ui_can_focus(const CvTerminalUi *ui, CvPane pane);

/* Gives the focus to the editor if the pane that had it has gone. */
void cv_ui_settle_focus(CvTerminalUi *ui);

/* Takes `dialog`. `on_choice` may be NULL if it has no choices. */
void cv_ui_open_popup(CvTerminalUi *ui, CvDialog *dialog, CvChoiceFn on_choice);

/* Opens the Inspector on `agent` or on `task`; the other is NULL. */
void cv_ui_inspect(CvTerminalUi *ui, CvAgentCard *agent, CvTaskCard *task);

/* The borrowed editor that is in use. */
CvEditor *cv_ui_editor(const CvTerminalUi *ui);

/* Gives the question the focus, which goes back to where it was once no question is left. */
void cv_ui_turn_to_question(CvTerminalUi *ui);
