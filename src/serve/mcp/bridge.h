/* Runs covey as a small program that joins its standard streams to another covey's socket. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns a new listening socket and sets the owned `command` of a bridge to it, or returns -1. Any
 * process can connect to it. */
int cv_mcp_bridge_listen(char ***command, GError **error);

/* Whether this process was started as a bridge. */
bool cv_mcp_bridge_is_wanted(int count, char **arguments);

/* Returns the exit code once either side has closed. */
int cv_mcp_bridge_run(char **arguments);
