/* Replaces a file's content, and keeps its metadata. This blocks. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Puts `content` at `path` in one step, so that neither a failure nor a crash leaves part of a
 * file, there or beside it. The owner, mode and extended attributes of an old file are kept. If a
 * new file cannot replace the old one, as when that has a second hard link, space is reserved and
 * the old file is overwritten in place. `name` is for messages. */
bool cv_file_replace(const char *path, const char *name, const char *content, size_t length,
                     GError **error);
