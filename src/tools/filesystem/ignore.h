/* Patterns in the syntax of .gitignore. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The patterns of one directory, on top of those of the directories above it. */
typedef struct CvIgnore CvIgnore;

/* Returns an owned set, which any thread may read, from `lines`, for paths below the absolute
 * `directory`. `outer` may be NULL, and must outlive the set. */
CvIgnore *cv_ignore_new(const CvIgnore *outer, const char *directory, const char *lines);

/* Whether the last pattern that matches the absolute `path` excludes it. Accepts a NULL set. */
bool cv_ignore_matches(const CvIgnore *ignore, const char *path, bool is_directory);

/* Whether the set excludes the absolute `path` or a directory above it. Does no I/O, so the path is
 * excluded if it would be either as a file or as a directory. Accepts a NULL set. */
bool cv_ignore_covers(const CvIgnore *ignore, const char *path);

void cv_ignore_free(CvIgnore *ignore);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvIgnore, cv_ignore_free)
