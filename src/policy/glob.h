/* The patterns of permission rules. They match a whole string and ignore case. `*` spans anything,
 * slashes and newlines too; `?`, `[a-z]`, `[^a]` and `\` escapes work as in a shell, and `\x{a}` is
 * the character with that code. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Fails on a "[" that is not closed. */
bool cv_glob_check(const char *pattern, GError **error);

/* `pattern` has passed the check; `text` may be any bytes. */
bool cv_glob_matches(const char *pattern, const char *text);

/* The number of bytes before the first wildcard: all of them if the pattern has none. */
size_t cv_glob_literal_length(const char *pattern);

/* Returns an owned pattern that matches just `text`, also as the value in a rule. */
char *cv_glob_escape(const char *text);

/* Like cv_glob_escape, but the result also survives being shown on one line and pasted back. */
char *cv_glob_escape_visibly(const char *text);

/* Returns the owned text that the first `length` bytes match. They must hold no wildcard. */
char *cv_glob_unescape(const char *pattern, size_t length);
