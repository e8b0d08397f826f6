/* Slash commands: the UI's own, and the team file's, which win if both have the same name. */
#pragma once

#include "ui/terminal/state.h"

typedef struct {
    const char *name;        /* without the slash */
    const char *description; /* or NULL */
} CvSlashCommand;

/* Returns an owned array of each CvSlashCommand that `text` is the start of, an exact match first.
 * Their strings are borrowed until the next event. */
GArray *cv_slash_complete(const CvTerminalUi *ui, const char *text);

/* Runs `text` as a command or sends it as a message; it is not empty. Returns false, having said
 * why, for an unknown command. */
bool cv_slash_submit(CvTerminalUi *ui, const char *text);

void cv_slash_show_help(CvTerminalUi *ui);
