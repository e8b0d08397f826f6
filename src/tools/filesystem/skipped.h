/* Counts the paths that a listing or a search leaves out for one reason, and names the first. */
#pragma once

#include <glib.h>

/* Starts as zeros. */
typedef struct {
    size_t count;
    GString *names;
} CvSkipped;

void cv_skipped_add(CvSkipped *skipped, const char *name);

/* Clears `skipped`. If any path was added, first appends a line to `notes`, such as "[Skipped 2
 * paths that git ignores: build, a.o]". */
void cv_skipped_report(CvSkipped *skipped, GString *notes, const char *noun, const char *reason);
