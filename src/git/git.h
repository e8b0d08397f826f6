/* Runs git under the keeper, with no hooks, signing or prompts. These calls block.
 *
 * After the first failure no command runs, and each call returns false, NULL or an empty list.
 * So a series of commands needs one check, at its end. `top` is the top of a checkout; git never
 * looks for a repository above it. Any thread but the loop's may make these calls. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Starts zeroed, except for the first field. */
typedef struct {
    const atomic_bool *is_cancelled; /* or NULL; setting it stops the command, which then fails */
    GError *error;                   /* the first failure, for its owner to free */
    int exit_code;                   /* of the last command */
    const char *index_file;          /* borrowed; unless NULL, used in place of the index */
    bool lacks_name;
    bool lacks_email;
} CvGit;

/* The `words` of a command, which follow "git". */
#define CV_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Runs git, and fails unless it exits with 0. */
bool cv_git_run(CvGit *git, const char *top, const char *const *words);

/* Like cv_git_run, with `paths` on git's standard input, each ended by NUL. */
bool cv_git_feed(CvGit *git, const char *top, const GPtrArray *paths, const char *const *words);

/* Returns git's owned output without the last line break, or NULL if git exits with 1. */
char *cv_git_ask(CvGit *git, const char *top, const char *const *words);

/* Returns true if git exits with 0 and false if it exits with 1. Any other code is a failure. */
bool cv_git_confirms(CvGit *git, const char *top, const char *const *words);

/* Returns the owned, NUL-ended items of git's output. git may exit with 0 or 1. */
GPtrArray *cv_git_list(CvGit *git, const char *top, const char *const *words);

/* Runs git as the user would, with none of covey's settings, and returns all that it printed,
 * owned. An exit code other than 0 is left in `exit_code`, and is not a failure. */
char *cv_git_run_plain(CvGit *git, const char *top, const char *const *words);

typedef enum {
    CV_GIT_WITHOUT_IGNORED,
    CV_GIT_WITH_IGNORED,
} CvGitIgnored;

/* Returns the owned paths that are changed, staged or untracked. */
GPtrArray *cv_git_list_uncommitted(CvGit *git, const char *top, CvGitIgnored ignored);

/* Returns the owned ID of the commit that `name` stands for, or NULL. `name` may be NULL. */
char *cv_git_find_commit(CvGit *git, const char *top, const char *name);

/* Like cv_git_find_commit, but finds the branch even if a tag has the same name. */
char *cv_git_find_branch(CvGit *git, const char *top, const char *branch);

/* Returns the owned full name of a branch, which cannot be taken for a tag. */
char *cv_git_branch_reference(const char *branch);

/* Whether the commit `whole` has the commit `part` in its history. */
bool cv_git_contains(CvGit *git, const char *top, const char *whole, const char *part);

/* Call it before a commit: if the user has set no name or no email, later commands use covey's. */
void cv_git_identify(CvGit *git, const char *top);

/* Removes a folder with all that is in it, if it exists. */
bool cv_git_erase(CvGit *git, const char *folder);

/* Sets the error, unless there is one, and returns false. */
bool cv_git_fail(CvGit *git, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns an owned "a, b and 3 more" on one printable line. */
char *cv_git_name_paths(const GPtrArray *paths);
