/* Reads the tasks of `covey run --each`. */
#pragma once

#include "cli/run/run_options.h"
#include "cli/setup/setup.h"

/* The struct starts zeroed, and owns its strings. */
typedef struct {
    GPtrArray *items; /* These are the lines that are not blank. */
    char *message;
    char *attached;      /* This follows the message unchanged. */
    GPtrArray *messages; /* Each item has one, with the item filled in and `attached` added. */
} CvEach;

/* Takes `items`. */
void cv_each_init(CvEach *each, GPtrArray *items, const char *message, const char *attached);

/* Fills in `each`, and returns an owned array with the CvCommand that starts the tasks. Blocks. */
GPtrArray *cv_each_read(const CvRunOptions *options, const CvSetup *setup, CvEach *each,
                        GError **error);

void cv_each_clear(CvEach *each);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvEach, cv_each_clear)
