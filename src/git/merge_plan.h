/* What moving a checkout from one commit to another changes. Its stored form is all that is needed
 * to undo a move that was interrupted. These calls block. */
#pragma once

#include "git/git.h"

/* An entry is "MODE ID", or all zeros if a commit lacks the path. For stamps see merge_files.h. */
typedef struct {
    char *path;
    char *old_entry;
    char *new_entry;
    char *old_stamp; /* of the checkout's file, when that was found to hold no edits */
    char *new_stamp; /* of the file that is to replace it */
} CvMergeChange;

typedef struct {
    char *head;
    char *commit;
    GPtrArray *changes; /* of CvMergeChange */
} CvMergePlan;

/* Returns an owned plan whose stamps are empty. */
CvMergePlan *cv_merge_plan_new(CvGit *git, const char *top, const char *head, const char *commit);

/* Writes the plan atomically, and syncs it. */
void cv_merge_plan_save(CvGit *git, const CvMergePlan *plan, const char *file);

/* Returns an owned plan, or NULL if there is no such file or on failure. */
CvMergePlan *cv_merge_plan_load(CvGit *git, const char *file);

void cv_merge_plan_free(CvMergePlan *plan);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvMergePlan, cv_merge_plan_free)

bool cv_merge_entry_is_absent(const char *entry);
bool cv_merge_entry_is_submodule(const char *entry);

/* Whether the entry is a file or a link. */
bool cv_merge_entry_is_file(const char *entry);

/* Returns the owned set of the NUL-ended paths that a git command prints. */
GHashTable *cv_merge_ask_paths(CvGit *git, const char *top, const char *const *words);

/* Returns the owned set of the paths at which two commits differ. */
GHashTable *cv_merge_ask_changed(CvGit *git, const char *top, const char *from, const char *to);

/* Returns the owned set of the paths at which the index differs from a commit. */
GHashTable *cv_merge_ask_staged(CvGit *git, const char *top, const char *commit);
