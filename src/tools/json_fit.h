/* Cuts text for a result that is JSON, in which escapes make it longer. */
#pragma once

#include <stddef.h>

/* The most bytes that `text` takes once escaped, without its quotes. */
size_t cv_json_escaped_size(const char *text);

/* The most bytes of the UTF-8 `text` that split no character and, once escaped, take no more than
 * `room`. */
size_t cv_json_fit(const char *text, size_t room);
