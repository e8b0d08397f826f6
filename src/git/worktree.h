/* What is known of one task's git worktree. Its JSON form is all that is needed to go on with it,
 * in this process or another. Does no I/O. */
#pragma once

#include "base/json.h"
#include "git/site.h"

typedef enum {
    CV_WORKTREE_PLANNED,  /* it may not exist yet */
    CV_WORKTREE_ACTIVE,   /* it may hold work that is not committed */
    CV_WORKTREE_UNMERGED, /* its task has ended, and left work on its branch or in its folder */
    CV_WORKTREE_MERGED,   /* its commits are merged; its folder stays if it has leftovers */
    CV_WORKTREE_REMOVED,  /* it held no work */
} CvWorktreeState;

/* Paths are absolute, and all members are owned. */
typedef struct {
    CvWorktreeState state;
    char *repository; /* the top of the user's checkout */
    char *path;       /* the top of the worktree */
    char *directory;  /* where its task works: the same, or a folder in it */
    char *branch;
    char *title; /* the subject of its commits */

    char *base_commit; /* NULL until it is planned */
    bool is_prepared;  /* its hooks have run */
    char *preparation; /* a commit, on no branch, of what they changed; or NULL */

    /* These describe the work as it was last committed. */
    char *commit;   /* or NULL */
    char *diffstat; /* or NULL */
    json_t *files;  /* "name +1 -2" for each */

    /* Leftovers are work that the branch lacks. They keep the worktree from being removed. */
    json_t *uncommitted;   /* paths below `path`; one that ends in a slash is a folder */
    json_t *ignored;       /* those of them that git ignores */
    json_t *stray_commits; /* "ID subject" for each stash, or commit off its branch */

    json_t *remote_leftovers; /* "WORKER:FOLDER (leftovers)" for each copy that a worker keeps */

    json_t *stash; /* the IDs of what others had in the stash while its task ran */

    /* These describe the last merge, or are NULL. `diffstat` and `files` then show what landed. */
    char *merge_checkout;
    char *merge_branch; /* NULL if HEAD was detached */
    char *merge_commit;

    char *warning; /* from the last step, or NULL */
} CvWorktree;

/* Returns an owned worktree with a new name, at a site that has passed its check. The start of the
 * text `task` is its title. */
CvWorktree *cv_worktree_new(const CvWorktreeSite *site, const char *agent, const char *task);

/* Like cv_worktree_new, with the name derived from `number`. */
CvWorktree *cv_worktree_new_numbered(const CvWorktreeSite *site, const char *agent,
                                     const char *task, guint32 number);

/* Returns the owned details of CV_EVENT_WORKTREE: the members above, under their names. */
json_t *cv_worktree_to_json(const CvWorktree *worktree);

/* Returns an owned worktree, or fails if `details` are not those of one. */
CvWorktree *cv_worktree_from_json(const json_t *details, GError **error);

/* Returns an owned copy that shares nothing with the original, so a thread may have it. */
CvWorktree *cv_worktree_copy(const CvWorktree *worktree);

bool cv_worktree_has_leftovers(const CvWorktree *worktree);

/* Whether the worktree has leftovers here or on a worker. */
bool cv_worktree_has_any_leftovers(const CvWorktree *worktree);

/* Whether it has been merged, and nothing is left for another merge to bring. */
bool cv_worktree_is_fully_merged(const CvWorktree *worktree);

/* Adds a sentence to `warning`. */
void cv_worktree_warn(CvWorktree *worktree, const char *format, ...) G_GNUC_PRINTF(2, 3);

const char *cv_worktree_state_name(CvWorktreeState state);

/* Accepts NULL. */
void cv_worktree_free(CvWorktree *worktree);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvWorktree, cv_worktree_free)
