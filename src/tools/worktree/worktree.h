/* What is known of one task's git worktree. Its JSON form is all that is needed to go on with it,
 * in this process or another. Does no I/O. */
#pragma once

#include "base/json.h"
#include "tools/worktree/site.h"

typedef enum {
    CV_WORKTREE_PLANNED,  /* it may not exist yet */
    CV_WORKTREE_ACTIVE,   /* it may hold work that is not committed */
    CV_WORKTREE_UNMERGED, /* its work is committed to its branch */
    CV_WORKTREE_MERGED,
    CV_WORKTREE_REMOVED, /* it held no work */
} CvWorktreeState;

/* It owns its members. Paths are absolute. */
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

    /* Of its work when that was last committed. */
    char *commit;    /* or NULL */
    char *diffstat;  /* or NULL */
    json_t *files;   /* "name +1 -2" for each */
    json_t *ignored; /* files that its task wrote and git ignores, which keep it from removal */

    char *warning; /* from the last step, or NULL */
} CvWorktree;

/* Returns an owned worktree with a new name, at a site that has passed its check. The start of the
 * text `task` is its title. */
CvWorktree *cv_worktree_new(const CvWorktreeSite *site, const char *agent, const char *task);

/* The same, with the name that `number` stands for. */
CvWorktree *cv_worktree_new_numbered(const CvWorktreeSite *site, const char *agent,
                                     const char *task, guint32 number);

/* Returns the owned details of CV_EVENT_WORKTREE: the members above, under their names. */
json_t *cv_worktree_to_json(const CvWorktree *worktree);

/* Returns an owned worktree, or fails if `details` are not those of one. */
CvWorktree *cv_worktree_from_json(const json_t *details, GError **error);

/* Returns an owned copy that shares nothing with the original, so a thread may have it. */
CvWorktree *cv_worktree_copy(const CvWorktree *worktree);

const char *cv_worktree_state_name(CvWorktreeState state);

/* Accepts NULL. */
void cv_worktree_free(CvWorktree *worktree);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvWorktree, cv_worktree_free)
