#include "git/stale_locks.h"

#include <glib/gstdio.h>

#include "base/path.h"
#include "git/git_folder.h"
#include "os/os.h"

enum {
    PATIENCE_MS = 3000,
    POLL_MS = 50,
};

/* git changes to the top of its checkout, and need not keep a lock file open while it holds it. */
static bool is_git_in(pid_t process, const char *folder)
{
    g_autofree char *place = cv_os_directory_of(process);
    g_autofree char *name = place && cv_path_below(folder, place) ? cv_os_name_of(process) : NULL;

    return name && g_str_has_prefix(name, "git");
}

static bool may_git_run_in(const char *folder)
{
    g_autoptr(GArray) processes = cv_os_processes();

    for (guint i = 0; processes && i < processes->len; i++) {
        if (is_git_in(g_array_index(processes, pid_t, i), folder))
            return true;
    }
    return !processes;
}

void cv_git_clear_stale_lock(const char *lock, const char *top, const char *other)
{
    for (int waited_ms = 0; waited_ms < PATIENCE_MS && g_file_test(lock, G_FILE_TEST_EXISTS);
         waited_ms += POLL_MS) {
        if (!may_git_run_in(top) && !(other && may_git_run_in(other))) {
            g_unlink(lock);
            return;
        }
        g_usleep(POLL_MS * G_TIME_SPAN_MILLISECOND);
    }
}

void cv_worktree_clear_deletion_locks(const CvWorktree *worktree)
{
    g_autofree char *common = cv_git_common_folder(worktree->repository);
    g_autofree char *branch = g_strdup_printf("refs/heads/%s.lock", worktree->branch);
    const char *const names[] = {branch, "packed-refs.new", "packed-refs.lock", "config.lock"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *lock = g_build_filename(common, names[i], NULL);

        cv_git_clear_stale_lock(lock, worktree->repository, NULL);
    }
}

void cv_worktree_clear_stale_locks(const CvWorktree *worktree, const char *git_directory)
{
    if (!git_directory)
        return;

    g_autofree char *index = g_build_filename(git_directory, "index.lock", NULL);
    g_autofree char *head = g_build_filename(git_directory, "HEAD.lock", NULL);
    g_autofree char *common = cv_git_common_folder(worktree->repository);
    g_autofree char *branch = g_strdup_printf("%s/refs/heads/%s.lock", common, worktree->branch);

    cv_git_clear_stale_lock(index, worktree->path, NULL);
    cv_git_clear_stale_lock(head, worktree->path, NULL);
    cv_git_clear_stale_lock(branch, worktree->path, worktree->repository);
}
