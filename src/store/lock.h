/* A session's lock file, which says whether a process runs the session, and whether any keeper of
 * such a process is still at work. The kernel lets go however a process ends, so a lock is never
 * stale. These calls block. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns a descriptor that holds the session until it is closed, or -1. Fails at once if another
 * process holds it. `id` is for the message. */
int cv_lock_take(const char *path, const char *id, GError **error);

/* Whether cv_lock_take would fail for that reason. */
bool cv_lock_is_taken(const char *path);

/* Only the holder of a session calls this. Waits for the keepers of an earlier holder, which take
 * some seconds to end if it was killed. Returns a descriptor that makes the next holder wait in
 * turn, until every copy of it is closed; or -1. */
int cv_lock_take_for_children(const char *path, const char *id, GError **error);
