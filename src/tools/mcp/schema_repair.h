/* Makes a server's JSON Schema one that model APIs accept. They refuse a whole request for one
 * schema that is not valid under draft 2020-12, or that has an array with no `items`. */
#pragma once

#include "base/json.h"

/* Returns an owned schema of an object. What an older draft says is translated, and what no draft
 * allows is left out, since the server checks the arguments anyway. `written` may be anything. */
json_t *cv_mcp_schema_repair(const json_t *written);
