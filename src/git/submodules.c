#include "git/submodules.h"

#include <string.h>

bool cv_submodule_is_checked_out(const char *folder)
{
    g_autofree char *git_file = g_build_filename(folder, ".git", NULL);

    return g_file_test(git_file, G_FILE_TEST_EXISTS);
}

/* A repository that git cannot read is assumed to hold work. */
static bool lists_any(const CvGit *git, const char *folder, const char *const *words)
{
    CvGit probe = {.is_cancelled = git->is_cancelled};
    g_autofree char *commit = cv_git_ask(&probe, folder, words);

    g_clear_error(&probe.error);
    return !commit || *commit;
}

bool cv_submodule_has_own_commits(CvGit *git, const char *folder, const char *pinned)
{
    return lists_any(git, folder,
                     CV_WORDS("rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--branches",
                              "refs/stash", "--not", "--remotes", pinned, "--"));
}

static bool is_empty(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

    return !entries || !g_dir_read_name(entries);
}

/* The folder is empty if the pointer came with a merge. */
static bool can_be_followed(CvGit *git, const char *top, const char *path, const char *commit)
{
    g_autofree char *folder = g_build_filename(top, path, NULL);

    if (is_empty(folder))
        return true;
    return cv_submodule_is_checked_out(folder) &&
           cv_git_confirms(git, top,
                           CV_WORDS("config", "--file", ".gitmodules", "--fixed-value",
                                    "--get-regexp", "--", "\\.path$", path)) &&
           !lists_any(git, folder,
                      CV_WORDS("rev-list", "--max-count=1", commit, "--not", "--remotes", "--"));
}

void cv_submodules_unstage_dangling(CvGit *git, const CvWorktree *worktree)
{
    const char *top = worktree->path;
    g_autoptr(GPtrArray) items =
        cv_git_list(git, top,
                    CV_WORDS("diff-index", "--cached", "--raw", "-z", "--ignore-submodules=none",
                             worktree->base_commit, "--"));
    g_autoptr(GPtrArray) dangling = g_ptr_array_new();

    /* Each change is two items: the old and new modes and IDs, and then the path. */
    for (guint i = 0; i + 1 < items->len; i += 2) {
        g_auto(GStrv) fields = g_strsplit(items->pdata[i], " ", -1);

        if (strcmp(fields[1], CV_GITLINK_MODE) == 0 &&
            !can_be_followed(git, top, items->pdata[i + 1], fields[3]))
            g_ptr_array_add(dangling, items->pdata[i + 1]);
    }
    if (dangling->len > 0)
        cv_git_feed(git, top, dangling,
                    CV_WORDS("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul",
                             worktree->base_commit));
}
