/* What a user can do about a request that a server has turned down. Does no I/O. */
#pragma once

#include "model/endpoint.h"

/* Returns an owned hint to append to a failure's `message`, such as "; check the key in X", or ""
 * if there is none. `status` is the HTTP status, or 0 if none came. */
char *cv_error_hints_on_failure(const CvModelEndpoint *endpoint, int status, const char *message);
