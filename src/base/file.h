/* Reading whole files. These calls block. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Returns the owned rest of `stream`, or fails past `max_bytes`, a whole number of MiB. `name` is
 * for messages. */
GString *cv_file_read_stream(FILE *stream, const char *name, size_t max_bytes, GError **error);

/* Removes the mark with which some editors start a UTF-8 file. */
void cv_file_drop_byte_order_mark(GString *content);

/* Removes that mark too, and converts a file whose mark says UTF-16, as PowerShell writes it. */
void cv_file_apply_byte_order_mark(GString *content);

/* As cv_file_read_stream, for a path, which may be a pipe. */
GString *cv_file_read(const char *path, size_t max_bytes, GError **error);

/* Returns the owned paths of what is in a folder, sorted by their bytes. A folder that cannot be
 * read counts as empty. */
GPtrArray *cv_file_list(const char *folder);
