#include "git/merge_locks.h"

#include <sys/stat.h>

#include "git/git_folder.h"
#include "git/stale_locks.h"

enum {
    POLL_US = 20 * 1000,
    MAX_POLLS = 150,
};

void cv_merge_await_index(CvGit *git, const char *top)
{
    g_autofree char *folder = cv_git_folder(top);
    g_autofree char *lock = g_build_filename(folder, "index.lock", NULL);

    for (int polls = 0; !git->error && g_file_test(lock, G_FILE_TEST_EXISTS); polls++) {
        if (polls == MAX_POLLS)
            cv_git_fail(git,
                        "another git process holds %s. Merge again once it has ended; if there is "
                        "none, the user must remove that file.",
                        lock);
        g_usleep(POLL_US);
    }
}

static bool is_no_older(const char *path, const char *other)
{
    struct stat status;
    struct stat other_status;

    return lstat(path, &status) == 0 && lstat(other, &other_status) == 0 &&
           status.st_mtime >= other_status.st_mtime;
}

static void clear(const char *top, const char *folder, const char *name, const char *since)
{
    g_autofree char *lock = g_strdup_printf("%s/%s.lock", folder, name);

    if (is_no_older(lock, since))
        cv_git_clear_stale_lock(lock, top, NULL);
}

void cv_merge_clear_stale_locks(CvGit *git, const char *top, const char *since)
{
    g_autofree char *folder = cv_git_folder(top);
    g_autofree char *common = cv_git_common_folder(top);
    g_autofree char *branch = cv_git_ask(git, top, CV_WORDS("symbolic-ref", "--quiet", "HEAD"));

    clear(top, folder, "index", since);
    clear(top, folder, "HEAD", since);
    clear(top, folder, "ORIG_HEAD", since);
    if (branch)
        clear(top, common, branch, since);
}
