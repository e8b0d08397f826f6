/* --debug and --log-file, which covey run, serve and worker share. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Starts zeroed, and owns `path`. */
typedef struct {
    gboolean is_on;
    char *path;
} CvDebugFlags;

/* Opens the log if either flag was given, and prints its path if covey chose that. */
bool cv_debug_flags_apply(const CvDebugFlags *flags, GError **error);

/* Also closes the log, and warns if it is not whole. */
void cv_debug_flags_clear(CvDebugFlags *flags);
