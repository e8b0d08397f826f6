/* The commands that a session accepts. They are queued, so sending one never runs anything. */
#pragma once

#include <glib.h>

typedef enum {
    /* These wait until the root is idle, in the order in which they were sent. */
    CV_COMMAND_MESSAGE, /* `text` is a turn for the root */
    CV_COMMAND_SWITCH,  /* the agent named by `text` takes over the root's conversation */
    CV_COMMAND_COMPACT, /* summarise the root's history */
    CV_COMMAND_FINISH,  /* end the session */

    /* These act at once. With no `reply`, a mistake comes back as a CV_EVENT_NOTE of the root. */
    CV_COMMAND_INPUT,     /* the user's `text` steers a task or, if that has ended, continues it.
                           * For the root, it may be a /command of the team file */
    CV_COMMAND_INTERRUPT, /* cancel what the root is doing; its background tasks go on */
    CV_COMMAND_STOP,      /* stop a task and those below it; for the root, that is all of them */
    CV_COMMAND_MERGE,     /* merge the worktree of a task that has ended into the user's checkout.
                           * `text` is the commit message, or NULL */
    CV_COMMAND_ANSWER,    /* `text` is the JSON that answers `question`, or NULL to decline */
    CV_COMMAND_MODEL,     /* `text` is the model of the root's agent from now on */
    CV_COMMAND_SAFETY,    /* `text` is the safety mode; NULL for the one before "autonomous" */
    CV_COMMAND_DESCRIBE,  /* send a CV_EVENT_OVERVIEW, if the last one is out of date */
    CV_COMMAND_ABORT,     /* stop the root and every task, and end the session */
    CV_COMMAND_SUSPEND,   /* the same, but resuming the session takes their work up again */
} CvCommandType;

/* Receives the outcome of a command. It is embedded in its owner. */
typedef struct CvResponder {
    /* Runs once, on the loop, when all that the command changed is committed. `text` and `error`
     * are borrowed for the call, and either may be NULL. */
    void (*finish)(struct CvResponder *reply, const char *text, const GError *error);
} CvResponder;

typedef struct {
    CvCommandType type;
    const char *text;
    const char *task_id; /* NULL for the root */
    gint64 question;     /* for CV_COMMAND_ANSWER */
    CvResponder *reply;  /* or NULL */
} CvCommand;

/* Returns an owned copy, whose text is valid UTF-8. It shares `reply`. */
CvCommand *cv_command_copy(CvCommand command);

/* Frees a command from cv_command_copy. */
void cv_command_free(void *command);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvCommand, cv_command_free)
