/* Lets a running process leave its shell. A process cannot go to the background by itself, and one
 * with threads cannot fork. So covey forks at its start, and the parent waits at the shell. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Call this before any thread or database is opened. It returns only in the child. The parent
 * passes signals on and ends as the child does. */
bool cv_detach_prepare(GError **error);

/* Says on standard error how to reach the session, lets go of the terminal and the standard
 * streams, and has the parent exit with 0. Standard error stays open if it is a file. */
void cv_detach_complete(const char *session_id);
