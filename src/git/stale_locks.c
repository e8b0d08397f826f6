#include "git/stale_locks.h"

#include <glib/gstdio.h>

#include "base/path.h"
#include "git/git_folder.h"

enum {
    PATIENCE_MS = 3000,
    POLL_MS = 50,
};

/* git changes to the top of its checkout, and need not keep a lock file open while it holds it. */
static bool is_git_in(const char *process, const char *folder)
{
    g_autofree char *link = g_build_filename("/proc", process, "cwd", NULL);
    g_autofree char *place = g_file_read_link(link, NULL);
    g_autofree char *name_file = g_build_filename("/proc", process, "comm", NULL);
    g_autofree char *name = NULL;

    return place && cv_path_below(folder, place) &&
           g_file_get_contents(name_file, &name, NULL, NULL) && g_str_has_prefix(name, "git");
}

static bool may_git_run_in(const char *folder)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);

    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        if (g_ascii_isdigit(*name) && is_git_in(name, folder))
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
