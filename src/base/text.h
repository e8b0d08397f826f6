/* Repairing, cutting and displaying UTF-8 text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether `text` is NULL, empty or only white space. */
bool cv_text_is_blank(const char *text);

/* The largest length of at most `limit` bytes that does not split a character. */
size_t cv_text_fit(const char *text, size_t length, size_t limit);

/* The number, from 1, of the line of `text` that `place` points into. */
int cv_text_line_number(const char *text, const char *place);

/* Whether it must not reach a terminal. Direction overrides count too: they make a line read as
 * something it is not. */
bool cv_text_is_control(gunichar character);

/* Appends `text` with control characters other than newline and tab replaced, so that it cannot
 * drive a terminal. Carriage returns are dropped. `text` must be valid UTF-8. */
void cv_text_append_printable(GString *out, const char *text, size_t length);

/* Returns an owned, printable, single line of at most `max_characters`, ending in an ellipsis if it
 * was cut. `text` may be any bytes. */
char *cv_text_one_line(const char *text, size_t max_characters);

/* The number of terminal columns that a printable line takes. */
size_t cv_text_width(const char *text);

/* Appends `text` without the white space at its end, after a blank line unless `out` is empty.
 * Blank text, or NULL, adds nothing. */
void cv_text_append_paragraph(GString *out, const char *text);

/* Compares strings by their bytes, whatever the locale, for g_ptr_array_sort. */
int cv_text_compare_items(const void *left, const void *right);

/* "s" unless `count` is 1. */
const char *cv_plural(size_t count);

/* Frees `*text`, and sets it to a copy of `value`, which may be NULL. */
void cv_text_assign(char **text, const char *value);

/* Returns whether a regular expression matches part of `text`, which may be any bytes. */
bool cv_text_matches_any_case(const char *pattern, const char *text);
