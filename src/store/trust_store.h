/* The team files that the user trusts, each a file in $XDG_STATE_HOME/covey/trust. A team file is
 * known by its resolved folder and its own name, so a link to a trusted file is another file: its
 * commands would run in another folder. These calls block. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns the owned digest with which the file at `path` was trusted, or NULL. */
char *cv_trust_store_read(const char *path);

bool cv_trust_store_write(const char *path, const char *digest, GError **error);

/* Succeeds too if the file was not trusted. */
bool cv_trust_store_remove(const char *path, GError **error);
