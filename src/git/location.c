#include "git/location.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "git/git_folder.h"

/* This matches what git and covey keep in a git directory, including names such as HEAD. */
#define OWN_NAMES                                                                                  \
    "^([A-Z_]+|branches|commondir|config(\\.worktree)?|description|gitdir|hooks|index|info|lfs|"   \
    "locked|logs|modules|objects|packed-refs|rebase-(apply|merge)|refs|reftable|remotes|rr-cache|" \
    "sequencer|shallow|worktrees|(covey|fsmonitor|gc\\.|sharedindex\\.).*|.*\\.lock)$"

/* Returns the owned folder that a git directory says it belongs to, or NULL. */
static char *read_owner(const char *git_directory)
{
    g_autofree char *path = g_build_filename(git_directory, "gitdir", NULL);
    g_autofree char *content = NULL;

    if (!g_file_get_contents(path, &content, NULL, NULL))
        return NULL;

    g_autofree char *git_file = g_canonicalize_filename(g_strchomp(content), git_directory);

    return g_path_get_dirname(git_file);
}

/* Returns the owned git directory that git uses in `top`, if git takes `top` as its work tree. */
static char *ask_git(CvGit *git, const char *top)
{
    CvGit probe = {.is_cancelled = git->is_cancelled};
    g_autofree char *answer =
        git->error ? NULL
                   : cv_git_ask(&probe, top,
                                CV_WORDS("rev-parse", "--show-toplevel", "--absolute-git-dir"));
    g_autofree char *prefix = g_strconcat(top, "\n", NULL);

    g_clear_error(&probe.error);
    if (!answer || !g_str_has_prefix(answer, prefix))
        return NULL;

    g_autofree char *owner = read_owner(answer + strlen(prefix));

    return g_strcmp0(owner, top) == 0 ? g_strdup(answer + strlen(prefix)) : NULL;
}

/* A worktree's name is unique, and stays the same when the worktree is moved into place. */
static char *find_git_directory(CvGit *git, const char *repository, const char *top)
{
    g_autofree char *common = cv_git_common_folder(repository);
    g_autofree char *all = g_build_filename(common, "worktrees", NULL);
    g_autoptr(GDir) entries = git->error ? NULL : g_dir_open(all, 0, NULL);
    const char *ending = strrchr(top, '/');

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *directory = g_build_filename(all, name, NULL);
        g_autofree char *owner = read_owner(directory);

        if (owner && g_str_has_suffix(owner, ending))
            return g_steal_pointer(&directory);
    }
    cv_git_fail(git, "%s is no longer a worktree of %s", top, repository);
    return NULL;
}

static void write_links(CvGit *git, const char *top, const char *git_directory)
{
    g_autofree char *git_file = g_build_filename(top, ".git", NULL);
    g_autofree char *back_file = g_build_filename(git_directory, "gitdir", NULL);
    g_autofree char *forward = g_strconcat("gitdir: ", git_directory, "\n", NULL);
    g_autofree char *back = g_strconcat(git_file, "\n", NULL);

    if (g_file_test(git_file, G_FILE_TEST_IS_DIR) && !g_file_test(git_file, G_FILE_TEST_IS_SYMLINK))
        cv_git_fail(git, "%s has been replaced by another repository", git_file);
    else if (g_file_set_contents(git_file, forward, -1, &git->error))
        g_file_set_contents(back_file, back, -1, &git->error);
}

/* With extensions.worktreeConfig, these two settings of the checkout reach every worktree. The
 * task's own git commands need the correction too, so it goes into the worktree's settings. */
static void override_settings(CvGit *git, const char *repository, const char *top,
                              const char *git_directory)
{
    g_autofree char *file = g_build_filename(git_directory, "config.worktree", NULL);

    cv_git_run(git, repository, CV_WORDS("config", "--file", file, "core.worktree", top));
    cv_git_run(git, repository, CV_WORDS("config", "--file", file, "core.bare", "false"));
}

char *cv_worktree_locate(CvGit *git, const char *repository, const char *top)
{
    char *found = ask_git(git, top);
    g_autofree char *git_directory = found ? NULL : find_git_directory(git, repository, top);

    if (!git_directory)
        return found;
    write_links(git, top, git_directory);
    found = ask_git(git, top);
    if (found)
        return found;
    override_settings(git, repository, top, git_directory);
    found = ask_git(git, top);
    if (!found)
        cv_git_fail(git, "git does not take %s for a worktree of %s", top, repository);
    return found;
}

static void link_entries(CvGit *git, const char *from, const char *git_directory)
{
    g_autoptr(GDir) entries = git->error ? NULL : g_dir_open(from, 0, &git->error);

    for (const char *name; entries && !git->error && (name = g_dir_read_name(entries));) {
        g_autofree char *target = g_build_filename(from, name, NULL);
        g_autofree char *link = g_build_filename(git_directory, name, NULL);

        if (!g_regex_match_simple(OWN_NAMES, name, G_REGEX_RAW, 0) && symlink(target, link) != 0 &&
            errno != EEXIST)
            cv_fail_errno(&git->error, "create", link);
    }
}

void cv_worktree_link_filter_files(CvGit *git, const char *repository, const char *git_directory)
{
    if (!cv_git_confirms(git, repository, CV_WORDS("config", "--get-regexp", "^filter\\.")))
        return;

    g_autofree char *own = cv_git_folder(repository);
    g_autofree char *common = cv_git_common_folder(repository);

    link_entries(git, own, git_directory);
    link_entries(git, common, git_directory);
}
