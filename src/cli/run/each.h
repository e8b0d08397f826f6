/* The tasks of `covey run --each`. */
#pragma once

#include "cli/run/run_options.h"
#include "cli/setup/setup.h"

/* Starts zeroed, and owns its strings. */
typedef struct {
    GPtrArray *items; /* the lines that are not blank */
    char *message;
    char *attached;      /* follows the message as it is */
    GPtrArray *messages; /* both, with the message filled in for each item */
} CvEach;

/* Takes `items`. */
void cv_each_init(CvEach *each, GPtrArray *items, const char *message, const char *attached);

/* Fills in `each`, and returns the owned array of the one CvCommand that starts it. Blocks. */
GPtrArray *cv_each_read(const CvRunOptions *options, const CvSetup *setup, CvEach *each,
                        GError **error);

void cv_each_clear(CvEach *each);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvEach, cv_each_clear)
