/* Reads as much of a text file as fits in a result, and says how to get the rest. */
#pragma once

#include "tools/filesystem/job.h"

typedef struct {
    int64_t first_line;   /* from 1 */
    int64_t first_column; /* in bytes, from 1 */
    int64_t max_lines;    /* 0 for all */
    size_t max_bytes;
    bool is_for_json; /* so that escapes count towards `max_bytes` */
} CvPageRange;

/* Returns the owned, valid text of that range, and notes on the call what the task has now seen. */
char *cv_page_read(const CvFileJob *job, const char *path, CvPageRange range, GError **error);
