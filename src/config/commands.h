/* An agent's `commands`: messages that the user sends as "/name arguments". */
#pragma once

#include "config/team.h"

/* The expansion of a command. Starts zeroed. */
typedef struct {
    char *text;        /* the message; NULL if the command only switches agent or opens a URL */
    const char *agent; /* borrowed: who takes over the conversation before the message, or NULL */
    char *url;         /* to open in place of a message, or NULL; may hold {{session_id}} */
} CvCommandText;

/* Splits "/name rest". Returns the owned name and sets the borrowed `rest`, or returns NULL. */
char *cv_commands_split(const char *input, const char **rest);

/* Fills in `out` and returns true if `input` starts with one of the agent's commands. The user's
 * words stay text: nothing in them is expanded. */
bool cv_commands_expand(const CvAgentConfig *agent, const char *input, CvCommandText *out);

/* Reports the mistakes in an agent's `commands` that their shape cannot show. */
void cv_commands_check(const CvNode *commands, const GPtrArray *agent_names,
                       CvDiagnostics *diagnostics);

void cv_command_text_clear(CvCommandText *command);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvCommandText, cv_command_text_clear)
