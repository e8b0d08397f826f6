/* Cuts text for a result that is JSON, in which escapes make it longer. */
#pragma once

#include <stddef.h>

/* Returns an upper bound on the size of `text` once escaped, without its quotes. */
size_t cv_json_escaped_size(const char *text);

/* Returns the length of the longest prefix of the UTF-8 `text` that fits in `room` once escaped. */
size_t cv_json_fit(const char *text, size_t room);
