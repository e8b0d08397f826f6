/* Reading and writing whole files. These calls block. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Returns the owned rest of `stream`, or fails past `max_bytes`, a whole number of MiB. `name` is
 * for messages. */
GString *cv_file_read_stream(FILE *stream, const char *name, size_t max_bytes, GError **error);

/* Removes the mark with which some editors start a UTF-8 file. */
void cv_file_drop_byte_order_mark(GString *content);

/* The same, and a file whose mark says UTF-16, as from PowerShell, is converted. */
void cv_file_apply_byte_order_mark(GString *content);

/* As cv_file_read_stream, for a path, which may be a pipe. */
GString *cv_file_read(const char *path, size_t max_bytes, GError **error);

/* Puts `content` at `path` in one step, so that neither a failure nor a crash leaves part of a
 * file, there or beside it. `old` is NULL, or the status of the file that is replaced. Its mode
 * is kept where the file system has modes, and its owner if covey runs as root. `name` is for
 * messages. */
bool cv_file_replace(const char *path, const char *name, const char *content, size_t length,
                     const struct stat *old, GError **error);
