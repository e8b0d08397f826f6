/* The HTTP headers in which the modern revision repeats parts of a request. Does no I/O. */
#pragma once

#include "base/json.h"

/* Whether every `x-mcp-header` mark in a tool's input schema is one that the protocol allows. */
bool cv_mcp_header_marks_are_valid(const json_t *schema);

/* Adds an owned "Name: value" to `lines` for the method, the tool and each marked argument of
 * `message`. `schema` has valid marks, or is NULL. */
void cv_mcp_add_mirror_headers(GPtrArray *lines, const json_t *message, const json_t *schema);

/* Whether `header`, which may be NULL, equals `text`, either plain or encoded. */
bool cv_mcp_header_says(const char *header, const char *text);
