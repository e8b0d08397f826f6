/* Finds what has changed in a worktree's folder by looking at the disk, so that no setting, ignore
 * rule or index flag of git can hide a change. These calls block.
 *
 * Paths are below the top of the worktree. The path of an empty or unreadable folder ends in a
 * slash.
 */
#pragma once

#include "git/git.h"

/* Both are sets of paths, which own their keys. */
typedef struct {
    GHashTable *written; /* new or changed */
    GHashTable *deleted;
} CvChanges;

/* Notes the size and times of each file at `top`, in the worktree's git directory. */
void cv_snapshot_save(CvGit *git, const char *top, const char *git_directory);

/* Fills `changes` with what differs from the snapshot. With none, every file counts as written. */
void cv_snapshot_compare(const char *top, const char *git_directory, CvChanges *changes);

/* Whether the files, the index and the HEAD of the worktree at `top` are unchanged since the
 * snapshot. It starts no process, so that many idle worktrees are removed quickly. */
bool cv_snapshot_is_current(const char *top);

void cv_changes_clear(CvChanges *changes);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvChanges, cv_changes_clear)
