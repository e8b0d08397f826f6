/* Where the worktrees of a checkout are kept. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* These characters have no special meaning to git or to a shell. */
#define CV_WORKTREE_NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_"

/* Its members are owned, absolute and resolved. */
typedef struct {
    char *directory;  /* where the session works */
    char *repository; /* the top of the checkout around that, or NULL if there is none */
    char *folder;     /* holds a folder for each worktree; NULL with no repository */
} CvWorktreeSite;

/* `directory` is absolute and resolved. Creates nothing. Blocks. */
void cv_worktree_site_init(CvWorktreeSite *site, const char *directory);

/* Fails if the site cannot have worktrees. */
bool cv_worktree_site_check(const CvWorktreeSite *site, GError **error);

void cv_worktree_site_clear(CvWorktreeSite *site);
