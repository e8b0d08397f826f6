/* Gives a file new content, and keeps all else that belongs to it. This blocks. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Puts `content` at `path` in one step, so that neither a failure nor a crash leaves part of a
 * file, there or beside it. The owner, mode and extended attributes of an old file are kept.
 *
 * Where a new file cannot stand in for the old one, as when that has a second hard link, the old
 * one is overwritten, once the room for that is reserved. `name` is for messages. */
bool cv_file_replace(const char *path, const char *name, const char *content, size_t length,
                     GError **error);
