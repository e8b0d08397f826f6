/* jansson with the flags and repairs that outside text needs. Parse and print only through here.
 * Every getter accepts NULL and values of the wrong type. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Returns an owned value of any type, or fails. Invalid UTF-8 and lone surrogate escapes, which
 * jansson refuses, become U+FFFD. Strings may hold NUL. */
json_t *cv_json_parse(const char *text, size_t length, GError **error);

/* Like cv_json_parse, for a message that must not be dropped. If jansson cannot hold it (an integer
 * beyond 64 bits, or a key with a NUL), every number becomes a real and every NUL U+FFFD. */
json_t *cv_json_parse_lossy(const char *text, size_t length, GError **error);

/* Returns the owned object that `text` holds, or an empty one if it holds anything else. */
json_t *cv_json_object_or_empty(const char *text);

/* Appends compact JSON, with keys in the order they were set. */
void cv_json_append(GString *out, const json_t *value);

/* Appends the same, and a line break. */
void cv_json_append_line(GString *out, const json_t *value);

/* Returns an owned value that holds the present text of `value`, so that writing it again and again
 * costs only a copy. Only cv_json_append understands it, alone or as a member. */
json_t *cv_json_freeze(const json_t *value);

/* Like cv_json_freeze, for a text that is known to be valid JSON. */
json_t *cv_json_freeze_text(const char *text);

/* Returns what cv_json_append writes, as an owned string. */
char *cv_json_dump(const json_t *value);

/* Returns an owned string value, with invalid UTF-8 repaired, or JSON null for NULL. */
json_t *cv_json_text(const char *text);

/* Returns an owned array of such values. */
json_t *cv_json_texts(const GPtrArray *texts);

/* Whether `list` is an array that holds only strings. It may be NULL. */
bool cv_json_is_texts(const json_t *list);

/* Sets a string member as cv_json_text makes it; NULL sets nothing. */
void cv_json_set_text(json_t *object, const char *key, const char *text);

/* Returns a borrowed string member, or NULL. */
const char *cv_json_get_text(const json_t *object, const char *key);

/* Returns a numeric member, cut to a whole number of at most 1e12 either way, or `fallback`. */
int64_t cv_json_get_integer(const json_t *object, const char *key, int64_t fallback);

/* These read values that cannot be negative, such as tokens and dollars, and fall back on 0. */
int64_t cv_json_get_count(const json_t *object, const char *key);
double cv_json_get_amount(const json_t *object, const char *key);

/* Whether `value` is a string that would end early as a C string. */
bool cv_json_has_nul(const json_t *value);

bool cv_json_text_is(const json_t *object, const char *key, const char *expected);

/* Returns whether `list` is an array that holds the string `text`. */
bool cv_json_lists(const json_t *list, const char *text);

/* Appends the bytes of a string, unquoted. Any other value adds nothing. */
void cv_json_append_content(GString *out, const json_t *value);
