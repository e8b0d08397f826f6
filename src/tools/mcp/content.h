/* Turns the result of an MCP tool into what a model can read. Does no I/O. */
#pragma once

#include "base/json.h"

/* Returns its owned text, and appends its images to `images`, which is from cv_images_new. What no
 * model takes, such as audio, becomes a line that says what was left out. */
char *cv_mcp_read_content(const json_t *result, GArray *images);
