/* Looks at and moves the files of a checkout, never through a link. These calls block.
 * `top` is a folder, and each `path` is relative to it, as git gives it. */
#pragma once

#include "git/git.h"

/* Returns the owned path of the file or link that stands where `path` needs a folder, or NULL. */
char *cv_files_find_blocker(const char *top, const char *path);

/* Returns an owned stamp that changes when the file or link is modified, but not when it is moved.
 * The stamp is empty if `path` is missing or is a folder. */
char *cv_files_stamp(const char *top, const char *path);

/* Whether there is a file or a link at `path`. */
bool cv_files_has(const char *top, const char *path);

/* Adds to `paths` an owned path for each file or link that is at `path` or below it. */
void cv_files_list(const char *top, const char *path, GPtrArray *paths);

/* Whether no file or link is at `path`, below it, or where it needs a folder. */
bool cv_files_is_vacant(const char *top, const char *path);

/* Makes the folders above `path`, which must be vacant, and removes any empty ones at it. Returns
 * its owned full path. */
char *cv_files_make_room(CvGit *git, const char *top, const char *path);

/* Moves `path` between two folders on one file system. The destination must be vacant. */
void cv_files_move(CvGit *git, const char *from, const char *to, const char *path);

/* Removes `path` if it is an empty folder, and then each folder above it that is left empty. */
void cv_files_prune(const char *top, const char *path);

/* Writes a new file in `folder`, which is created if it is missing. */
void cv_files_write(CvGit *git, const char *folder, const char *name, const char *text);
