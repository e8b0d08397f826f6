/* Reads git's logs of where a ref has been: those of a worktree's HEAD, and of the stash. */
#pragma once

#include "git/git.h"

typedef struct {
    char *commit;
    char *message;
} CvReflogEntry;

/* Returns an owned array of CvReflogEntry, the newest first. Blocks. */
GArray *cv_reflog_read(CvGit *git, const char *top, const char *reference);

/* Whether the entry is that of a `git checkout` or a `git switch`. */
bool cv_reflog_is_checkout(const CvReflogEntry *entry);

/* Whether HEAD first reached `commit` by a checkout, which shows that it was made elsewhere. */
bool cv_reflog_found_by_checkout(const GArray *entries, const char *commit);
