/* Visits what a file tool may see below a directory. */
#pragma once

#include "tools/filesystem/job.h"

typedef struct {
    const char *path; /* absolute */
    const char *name;
    int depth; /* 0 directly in the directory walked */

    /* At most one of these is true, so a link is never followed. */
    bool is_directory;
    bool is_file;
    bool is_link;
} CvWalkEntry;

/* Returns whether to go into the entry, if it is a directory. */
typedef bool (*CvWalkFn)(CvFileJob *job, const CvWalkEntry *entry, void *user);

/* Walks the job's path in name order, until the job is full. Skips what the rules or the toolset's
 * lists forbid and, with ignore_vcs, what git ignores. If it stopped early or skipped anything, it
 * adds lines that say so to `notes`, which belong at the end of the output. Fails only if the path
 * itself cannot be listed. */
bool cv_walk(CvFileJob *job, CvWalkFn visit, void *user, GString *notes, GError **error);
