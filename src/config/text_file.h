/* A file of prose that a person wrote for a model: an instruction, a prompt file or a skill. */
#pragma once

#include <glib.h>

/* Returns the owned text, with no byte order mark and "\n" for every line ending. Fails unless
 * `path` is a regular file of UTF-8 or UTF-16, of at most 1 MiB. Blocks. */
char *cv_text_file_read(const char *path, GError **error);

/* Like cv_text_file_read, but for bytes that were read from `name`. It may change `content`. */
char *cv_text_file_decode(GString *content, const char *name, GError **error);
