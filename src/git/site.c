#include "git/site.h"

#include "base/error.h"
#include "base/path.h"

enum {
    DIGEST_CHARACTERS = 8
};

static char *choose_folder(const char *repository)
{
    g_autofree char *name = g_path_get_basename(repository);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, repository, -1);
    g_autofree char *folder = g_strdup_printf(
        "%s/covey/worktrees/%.64s-%.*s", g_get_user_state_dir(),
        g_strcanon(name, CV_WORKTREE_NAME_CHARACTERS, '_'), DIGEST_CHARACTERS, digest);
    char *resolved = cv_path_resolve("/", folder, NULL);

    return resolved ? resolved : cv_path_absolute("/", folder);
}

void cv_worktree_site_init(CvWorktreeSite *site, const char *directory)
{
    site->directory = g_strdup(directory);
    site->repository = cv_path_checkout(directory);
    site->folder = site->repository ? choose_folder(site->repository) : NULL;
}

bool cv_worktree_site_check(const CvWorktreeSite *site, GError **error)
{
    if (!site->repository)
        return cv_fail(error,
                       "a worktree needs a git repository, and %s is not in one. Run 'git init' "
                       "and make a commit, or do without a worktree.",
                       site->directory);
    if (!g_utf8_validate(site->directory, -1, NULL) || !g_utf8_validate(site->folder, -1, NULL))
        return cv_fail(error, "a worktree needs paths in UTF-8, for the working directory and for "
                              "XDG_STATE_HOME");
    return true;
}

void cv_worktree_site_clear(CvWorktreeSite *site)
{
    g_free(site->directory);
    g_free(site->repository);
    g_free(site->folder);
}
