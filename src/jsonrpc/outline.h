/* The top level of a JSON object of any size, in little memory: enough to tell which request a
 * reply belongs to when the reply itself cannot be kept or parsed. Does no I/O. */
#pragma once

#include "base/json.h"

/* Starts zeroed. */
typedef struct {
    char kept[1024];
    size_t length;
    size_t depth;
    bool is_in_string;
    bool is_after_backslash;
} CvOutline;

/* Text outside the object is skipped. */
void cv_outline_feed(CvOutline *outline, const char *bytes, size_t length);

/* Returns the owned object with the objects and arrays in it emptied, or NULL. */
json_t *cv_outline_parse(const CvOutline *outline);
