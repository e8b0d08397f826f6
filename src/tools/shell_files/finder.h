/* The state that the sources in this folder share while they examine one shell line. */
#pragma once

#include "policy/safe_commands.h"
#include "tools/shell_files/find.h"

typedef struct {
    const CvPolicy *policy;
    const char *directory;
    char *cwd; /* follows a "cd" in the line */
    const atomic_bool *is_cancelled;
    CvShellFiles *files;
    CvVerdict strictest; /* of the files so far */
    size_t steps_left;
} CvFinder;

/* Counts one step of work. After too many, clears `is_foreseen` and returns false. */
bool cv_finder_step(CvFinder *finder);

/* Notes the use of a file, if the policy is stricter about it than about every earlier file. */
void cv_finder_add(CvFinder *finder, const char *spelled, const char *resolved, CvUse use);

/* Notes the files below the resolved `folder` that a search or a comparison would open. */
void cv_finder_add_tree(CvFinder *finder, const CvReading *reading, const char *folder);

/* Notes the files whose lines a git command would show. `words` are the whole safe command. */
void cv_finder_add_patches(CvFinder *finder, const CvReading *reading, const GPtrArray *words);

/* Whether git could take a folder of plain files for a repository, and so obey its "config". */
bool cv_finder_is_in_bare_repository(const CvFinder *finder);
