/* Tells the caches and installed packages in a worktree from its task's work. Merely running a
 * project's tools writes them, and all of them can be generated again.
 *
 * Paths are below the top of the worktree. */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool cv_generated_is_cache(const char *path);

/* Removes from the set `paths` each cache, and each file that a package manager installed. A file
 * that was written among the packages after they were installed stays. This call blocks. */
void cv_generated_forget(const char *top, GHashTable *paths);
