/* Finds the user's commit hooks, and puts the user's version of each file that defines them into a
 * trial checkout, so that no hook runs as a task wrote it. These calls block.
 *
 * The user's version is the one in the user's checkout. If merges have changed it since the user
 * last moved HEAD, it is the one from before those merges. */
#pragma once

#include "git/git.h"

typedef struct CvHookFiles CvHookFiles;

/* Returns the owned hooks among the NULL-ended `names` of the checkout at `top`, or NULL if it has
 * none. `top` and `names` are borrowed until the result is freed. */
CvHookFiles *cv_hook_files_find(CvGit *git, const char *top, const char *const *names);

/* Puts the hooks into the checkout at `trial`, with the scripts and settings that they use, and
 * adds the owned path of each to the empty set `paths`. `changed` is the set of paths that the task
 * has changed. Returns the owned folder to run the hooks from. */
char *cv_hook_files_install(CvGit *git, const CvHookFiles *hooks, const char *trial,
                            GHashTable *changed, GHashTable *paths);

void cv_hook_files_free(CvHookFiles *hooks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvHookFiles, cv_hook_files_free)
