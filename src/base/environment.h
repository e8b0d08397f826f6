/* The variables that covey keeps from the programs that it starts, such as model keys. */
#pragma once

#include <glib.h>

/* Moves the environment out of the memory that /proc/PID/environ shows, so that a variable can be
 * erased there and still be read with g_getenv. Call it once, before any thread starts. */
void cv_environment_init(void);

/* From now on no child inherits the variable, and /proc/PID/environ does not show it. It need not
 * be set yet. Ignores NULL. Any thread may call this and the functions below. */
void cv_environment_withhold(const char *name);

/* Erases all of /proc/PID/environ, for a process that never learns which variables are keys. */
void cv_environment_erase_initial(void);

/* Returns the owned names that are withheld, whether or not they are set. */
char **cv_environment_withheld(void);

/* Returns the owned NAME=value entries from which the environment of every child starts. */
char **cv_environment_for_child(void);
