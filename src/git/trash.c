#include "git/trash.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"
#include "git/git_thread.h"

#define TRASH_NAME ".trash"

typedef struct {
    char *trash;
    CvTimer *deadline;
    atomic_bool is_late;
    CvSoon *done;
} Emptying;

static char *find_trash(const CvWorktree *worktree)
{
    g_autofree char *folder = g_path_get_dirname(worktree->path);

    return g_build_filename(folder, TRASH_NAME, NULL);
}

void cv_trash_put(CvGit *git, const CvWorktree *worktree, const char *path)
{
    if (git->error || !g_file_test(path, G_FILE_TEST_EXISTS))
        return;

    g_autofree char *trash = find_trash(worktree);
    g_autofree char *name = g_path_get_basename(worktree->path);
    g_autofree char *target = g_strdup_printf("%s/%s.%08x", trash, name, g_random_int());

    if (g_mkdir_with_parents(trash, S_IRWXU) != 0 || rename(path, target) != 0)
        cv_fail_errno(&git->error, "move", path);
}

/* An entry that cannot be deleted does not stop the deletion of the others. */
static void erase_entries(const char *trash, const char *prefix, const atomic_bool *is_cancelled)
{
    g_autoptr(GDir) entries = g_dir_open(trash, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(trash, name, NULL);
        CvGit git = {.is_cancelled = is_cancelled};

        if (g_str_has_prefix(name, prefix))
            cv_git_erase(&git, path);
        g_clear_error(&git.error);
    }
}

void cv_trash_erase(const CvWorktree *worktree)
{
    g_autofree char *trash = find_trash(worktree);
    g_autofree char *name = g_path_get_basename(worktree->path);

    erase_entries(trash, name, NULL);
}

static void empty_in_thread(void *user)
{
    const Emptying *emptying = user;

    erase_entries(emptying->trash, "", &emptying->is_late);
}

static void on_deadline(void *emptying)
{
    ((Emptying *)emptying)->is_late = true;
}

static void on_emptied(void *user)
{
    g_autofree Emptying *emptying = user;

    cv_timer_free(emptying->deadline);
    g_free(emptying->trash);
    cv_soon_schedule(emptying->done);
}

void cv_trash_empty(const CvWorktreeSite *site, uint64_t patience_ms, CvSoon *done)
{
    if (!site->folder) {
        cv_soon_schedule(done);
        return;
    }

    Emptying *emptying = g_new(Emptying, 1);

    *emptying = (Emptying){.trash = g_build_filename(site->folder, TRASH_NAME, NULL),
                           .deadline = cv_timer_new(done->loop, on_deadline, emptying),
                           .done = done};
    cv_timer_start(emptying->deadline, patience_ms);
    cv_git_thread_run(done->loop, empty_in_thread, on_emptied, emptying);
}
