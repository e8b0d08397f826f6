#include "git/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/names.h"
#include "git/git_folder.h"
#include "git/inventory.h"
#include "git/location.h"
#include "git/stale_locks.h"
#include "git/trash.h"

/* The state directory may lie in a checkout, for example if the home directory is one. */
static void hide_from_git(CvGit *git, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, ".gitignore", NULL);

    if (!git->error && !g_file_test(path, G_FILE_TEST_EXISTS))
        g_file_set_contents(path, "*\n", -1, &git->error);
}

CvWorktreeLock cv_worktree_lock_repository(CvGit *git, const char *repository)
{
    g_autofree char *shared = cv_git_common_folder(repository);
    int lock = open(shared, O_RDONLY | O_CLOEXEC);

    if ((lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) != 0) && !git->error)
        cv_fail_errno(&git->error, "lock", shared);
    return lock;
}

CvWorktreeLock cv_worktree_lock(CvGit *git, const CvWorktree *worktree)
{
    g_autofree char *folder = g_path_get_dirname(worktree->path);
    CvWorktreeLock lock = cv_worktree_lock_repository(git, worktree->repository);

    if (!git->error && g_mkdir_with_parents(folder, S_IRWXU) != 0)
        cv_fail_errno(&git->error, "keep worktrees in", folder);
    hide_from_git(git, folder);
    return lock;
}

void cv_worktree_unlock(CvWorktreeLock lock)
{
    close(lock);
}

bool cv_worktree_exists(const CvWorktree *worktree)
{
    return g_file_test(worktree->path, G_FILE_TEST_IS_DIR);
}

/* Returns the owned path where the worktree is first built. Anything there can be deleted. */
static char *scratch_path(const CvWorktree *worktree)
{
    g_autofree char *folder = g_path_get_dirname(worktree->path);
    g_autofree char *name = g_path_get_basename(worktree->path);

    return g_build_filename(folder, ".scratch", name, NULL);
}

/* `git worktree prune` would also forget the user's own worktrees on an unmounted disk. */
static void forget_missing(CvGit *git, const CvWorktree *worktree)
{
    g_autofree char *scratch = scratch_path(worktree);
    const char *const paths[] = {scratch, worktree->path};
    g_autoptr(GPtrArray) known =
        cv_git_list(git, worktree->repository, CV_WORDS("worktree", "list", "--porcelain", "-z"));

    cv_trash_put(git, worktree, scratch);
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *entry = g_strconcat("worktree ", paths[i], NULL);

        if (!g_file_test(paths[i], G_FILE_TEST_EXISTS) && cv_names_contain(known, entry))
            cv_git_run(git, worktree->repository,
                       CV_WORDS("worktree", "remove", "--force", "--force", paths[i]));
    }
}

static void add_empty(CvGit *git, const CvWorktree *worktree, const char *scratch)
{
    g_auto(CvWorktreeLock) lock = cv_worktree_lock(git, worktree);
    const char *top = worktree->repository;
    g_autofree char *tip = cv_git_find_branch(git, top, worktree->branch);
    bool holds_work = tip && !cv_git_contains(git, top, worktree->base_commit, tip);

    forget_missing(git, worktree);
    cv_git_run(git, top,
               CV_WORDS("worktree", "add", "--no-checkout", "-B", worktree->branch, scratch,
                        holds_work ? tip : worktree->base_commit));
}

static void move_into_place(CvGit *git, const CvWorktree *worktree, const char *scratch)
{
    g_auto(CvWorktreeLock) lock = cv_worktree_lock(git, worktree);

    cv_git_run(git, worktree->repository, CV_WORDS("worktree", "move", scratch, worktree->path));
}

/* Returns the worktree's owned git directory. */
static char *locate(CvGit *git, const CvWorktree *worktree, const char *top)
{
    g_auto(CvWorktreeLock) lock = cv_worktree_lock(git, worktree);
    char *git_directory = cv_worktree_locate(git, worktree->repository, top);

    cv_worktree_clear_stale_locks(worktree, git_directory);
    return git_directory;
}

static void check_out(CvGit *git, const CvWorktree *worktree, const char *scratch)
{
    g_autofree char *git_directory = locate(git, worktree, scratch);

    cv_worktree_link_filter_files(git, worktree->repository, git_directory);
    cv_git_run(git, scratch, CV_WORDS("reset", "--hard", "--quiet"));
}

void cv_worktree_create(CvGit *git, const CvWorktree *worktree)
{
    g_autofree char *scratch = scratch_path(worktree);

    if (!cv_worktree_exists(worktree)) {
        add_empty(git, worktree, scratch);
        check_out(git, worktree, scratch);
        move_into_place(git, worktree, scratch);
    }
    /* Hooks and the task run git there too. */
    g_free(locate(git, worktree, worktree->path));
    /* covey may run in a folder that has no committed file. */
    if (!git->error && g_mkdir_with_parents(worktree->directory, ACCESSPERMS) != 0)
        cv_fail_errno(&git->error, "create", worktree->directory);
}

/* `git worktree move` is not used, because it refuses a worktree with a submodule checked out. */
static void move_to_trash(CvGit *git, const CvWorktree *worktree)
{
    g_autofree char *git_directory = cv_git_folder(worktree->path);
    g_autofree char *mark = g_build_filename(git_directory, "locked", NULL);

    if (g_file_test(mark, G_FILE_TEST_EXISTS))
        cv_git_fail(git, "it has been locked with 'git worktree lock'");
    cv_trash_put(git, worktree, worktree->path);
}

/* The branch may be gone already. If it is not, the second try gives git's reason for refusing. */
static void delete_branch(CvGit *git, const CvWorktree *worktree)
{
    const char *top = worktree->repository;

    if (cv_git_confirms(git, top, CV_WORDS("branch", "--delete", "--force", worktree->branch)))
        return;

    g_autofree char *tip = cv_git_find_branch(git, top, worktree->branch);

    if (tip)
        cv_git_run(git, top, CV_WORDS("branch", "--delete", "--force", worktree->branch));
}

bool cv_worktree_remove(CvWorktree *worktree)
{
    if (!cv_worktree_check_leftovers(worktree))
        return false;

    CvGit git = {0};
    bool exists = cv_worktree_exists(worktree);

    if (exists)
        move_to_trash(&git, worktree);
    else /* An earlier removal may have been killed. */
        cv_worktree_clear_deletion_locks(worktree);
    if (exists && worktree->is_prepared)
        cv_git_run(&git, worktree->repository,
                   CV_WORDS("worktree", "remove", "--force", "--force", worktree->path));
    else
        forget_missing(&git, worktree);
    delete_branch(&git, worktree);
    if (!git.error)
        return true;
    cv_worktree_warn(worktree, "the worktree %s is kept: %s", worktree->path, git.error->message);
    g_error_free(git.error);
    return false;
}
