#include "git/commit.h"

#include <string.h>

#include "git/folder.h"
#include "git/generated.h"
#include "git/location.h"
#include "git/merge_checkout.h"
#include "git/reflog.h"
#include "git/snapshot.h"
#include "git/stale_locks.h"
#include "git/submodules.h"

/* Half way through these operations, the files lack the commits that are still to be applied. */
static const struct {
    const char *marker;
    const char *name;
} sequences[] = {
    {"rebase-merge", "rebase"},
    {"rebase-apply", "rebase or 'git am'"},
    {"sequencer", "cherry-pick or revert"},
};

static GPtrArray *list_staged(CvGit *git, const char *top, const char *since)
{
    return cv_git_list(git, top,
                       CV_WORDS("diff-index", "--cached", "--name-only", "-z",
                                "--ignore-submodules=none", since, "--"));
}

/* What git cannot add, such as a repository with no commit, is found later as a leftover. */
static void stage_all(CvGit *git, const char *top)
{
    cv_git_confirms(git, top, CV_WORDS("add", "--all", "--sparse", "--ignore-errors"));
}

static void commit_preparation(CvGit *git, CvWorktree *worktree)
{
    const char *top = worktree->path;

    stage_all(git, top);

    g_autoptr(GPtrArray) changed = list_staged(git, top, "HEAD");

    g_clear_pointer(&worktree->preparation, g_free);
    if (changed->len == 0)
        return;

    g_autofree char *tree = cv_git_ask(git, top, CV_WORDS("write-tree"));

    cv_git_identify(git, top);
    worktree->preparation =
        cv_git_ask(git, top, CV_WORDS("commit-tree", "-p", "HEAD", "-m", "Prepare", tree));
    cv_git_run(git, top, CV_WORDS("reset", "--quiet"));
}

static char *ignored_list_path(const char *git_directory)
{
    return g_build_filename(git_directory, "covey-ignored", NULL);
}

/* Writes the paths of the ignored files and folders that the hooks made, each ended by NUL. */
static void save_ignored(CvGit *git, const char *top, const char *git_directory)
{
    g_autoptr(GPtrArray) paths = cv_git_list(
        git, top,
        CV_WORDS("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"));
    g_autoptr(GString) content = g_string_new(NULL);

    for (guint i = 0; i < paths->len; i++)
        g_string_append_len(content, paths->pdata[i], (gssize)strlen(paths->pdata[i]) + 1);
    if (git->error || paths->len == 0)
        return;

    g_autofree char *file = ignored_list_path(git_directory);

    g_file_set_contents(file, content->str, (gssize)content->len, &git->error);
}

void cv_worktree_note_preparation(CvGit *git, CvWorktree *worktree)
{
    g_autofree char *git_directory = cv_worktree_locate(git, worktree->repository, worktree->path);

    commit_preparation(git, worktree);
    save_ignored(git, worktree->path, git_directory);
    cv_snapshot_save(git, worktree->path, git_directory);
}

/* A copy of .env or a link to node_modules is not the task's work, unless the task changed it. */
static void unstage_preparation(CvGit *git, const CvWorktree *worktree)
{
    const char *top = worktree->path;
    g_autofree char *preparation = cv_git_find_commit(git, top, worktree->preparation);

    if (!preparation)
        return;

    g_autoptr(GPtrArray) prepared = cv_git_list(
        git, top,
        CV_WORDS("diff-tree", "-r", "--no-commit-id", "--name-only", "-z", preparation, "--"));
    g_autoptr(GPtrArray) changed = list_staged(git, top, preparation);
    g_autoptr(GHashTable) is_changed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) untouched = g_ptr_array_new();

    for (guint i = 0; i < changed->len; i++)
        g_hash_table_add(is_changed, changed->pdata[i]);
    for (guint i = 0; i < prepared->len; i++) {
        if (!g_hash_table_contains(is_changed, prepared->pdata[i]))
            g_ptr_array_add(untouched, prepared->pdata[i]);
    }

    /* Do not reset to HEAD: the task may have committed these files along with its work. */
    g_autofree char *before = g_strconcat(preparation, "^", NULL);

    if (untouched->len > 0)
        cv_git_feed(
            git, top, untouched,
            CV_WORDS("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", before));
}

/* `list` is what save_ignored wrote. */
static bool was_ignored(const char *list, size_t length, const char *path)
{
    for (const char *entry = list; entry < list + length; entry += strlen(entry) + 1) {
        if (g_str_has_suffix(entry, "/") ? g_str_has_prefix(path, entry) : g_str_equal(path, entry))
            return true;
    }
    return false;
}

/* Returns the owned, untracked files that git would add and that are not the task's work: caches,
 * and what the hooks made and git ignored until the task changed the rules. */
static GPtrArray *list_unwanted(CvGit *git, const char *top, const char *git_directory)
{
    g_autoptr(GPtrArray) paths =
        cv_git_list(git, top, CV_WORDS("ls-files", "--others", "--exclude-standard", "-z"));
    g_autofree char *file = ignored_list_path(git_directory);
    g_autofree char *list = NULL;
    size_t length = 0;
    g_auto(CvChanges) changes = {0};
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);

    if (paths->len > 0 && g_file_get_contents(file, &list, &length, NULL))
        cv_snapshot_compare(top, git_directory, &changes);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];

        if (cv_generated_is_cache(path) || (list && was_ignored(list, length, path) &&
                                            !g_hash_table_contains(changes.written, path)))
            g_ptr_array_add(found, g_strdup(path));
    }
    return found;
}

/* A user's settings can change how git reads a pattern, and make the markers longer. */
static bool has_conflict_markers(CvGit *git, const char *top, const char *path)
{
    return cv_git_confirms(
        git, top, CV_WORDS("grep", "--quiet", "--extended-regexp", "-e", "^<{7,} ", "--", path));
}

/* A task with only file tools resolves a conflict without telling git, so the content decides. */
static void check_resolved(CvGit *git, const char *top)
{
    g_autoptr(GPtrArray) conflicted =
        cv_git_list(git, top, CV_WORDS("diff", "--name-only", "--diff-filter=U", "-z"));
    g_autoptr(GPtrArray) unresolved = g_ptr_array_new();

    for (guint i = 0; i < conflicted->len; i++) {
        if (has_conflict_markers(git, top, conflicted->pdata[i]))
            g_ptr_array_add(unresolved, conflicted->pdata[i]);
    }

    g_autofree char *names = cv_git_name_paths(unresolved);

    if (unresolved->len > 0)
        cv_git_fail(git, "conflict markers are left in: %s", names);
}

static void commit_files(CvGit *git, const CvWorktree *worktree, const char *git_directory)
{
    const char *top = worktree->path;
    g_autoptr(GPtrArray) unwanted = list_unwanted(git, top, git_directory);

    check_resolved(git, top);
    stage_all(git, top);
    if (unwanted->len > 0)
        cv_git_feed(git, top, unwanted,
                    CV_WORDS("update-index", "--force-remove", "-z", "--stdin"));
    unstage_preparation(git, worktree);
    cv_submodules_unstage_dangling(git, worktree);

    g_autoptr(GPtrArray) staged = list_staged(git, top, "HEAD");
    g_autofree char *merging = cv_git_find_commit(git, top, "MERGE_HEAD");

    if (staged->len == 0 && !merging)
        return;
    cv_git_identify(git, top);
    cv_git_run(git, top,
               CV_WORDS("commit", "--quiet", "--cleanup=whitespace", "--allow-empty",
                        "--allow-empty-message", "--message", worktree->title));
}

/* Whether HEAD is at a commit that the task has only checked out, and that another ref keeps. */
static bool is_at_foreign_commit(CvGit *git, const char *top, const char *reference)
{
    g_autofree char *head = cv_git_find_commit(git, top, "HEAD");
    g_autofree char *tip = cv_git_find_commit(git, top, reference);
    g_autoptr(GArray) moves = cv_reflog_read(git, top, "HEAD");

    if (head && tip && cv_git_contains(git, top, tip, head))
        return !g_str_equal(tip, head);
    if (!head || !cv_reflog_found_by_checkout(moves, head))
        return false;

    g_autofree char *holder =
        cv_git_ask(git, top, CV_WORDS("for-each-ref", "--count=1", "--contains", head));

    return holder && *holder;
}

/* Moves the branch to HEAD. Commits that the branch loses are later found as stray commits. */
static void return_to_branch(CvGit *git, const char *top, const char *reference)
{
    if (is_at_foreign_commit(git, top, reference))
        return;
    cv_git_run(git, top, CV_WORDS("update-ref", reference, "HEAD"));
    cv_git_run(git, top, CV_WORDS("symbolic-ref", "HEAD", reference));
}

static void check_no_sequence(CvGit *git, const char *git_directory)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sequences); i++) {
        g_autofree char *marker = g_build_filename(git_directory, sequences[i].marker, NULL);

        if (g_file_test(marker, G_FILE_TEST_EXISTS))
            cv_git_fail(git, "a %s is left unfinished there; continue it or abort it",
                        sequences[i].name);
    }
}

void cv_worktree_commit(CvGit *git, const CvWorktree *worktree)
{
    if (!worktree->is_prepared || !cv_worktree_exists(worktree) ||
        cv_snapshot_is_current(worktree->path))
        return;

    g_autofree char *git_directory = cv_worktree_locate(git, worktree->repository, worktree->path);

    if (!git_directory)
        return;
    cv_worktree_clear_stale_locks(worktree, git_directory);
    g_free(cv_merge_recover(git, worktree->path));
    check_no_sequence(git, git_directory);

    g_autofree char *reference = cv_git_branch_reference(worktree->branch);
    g_autofree char *current =
        cv_git_ask(git, worktree->path, CV_WORDS("symbolic-ref", "--quiet", "HEAD"));
    bool has_strayed = g_strcmp0(current, reference) != 0;

    /* The task may have checked out one of the user's branches, which must not get the commit. */
    if (has_strayed)
        cv_git_run(git, worktree->path, CV_WORDS("update-ref", "--no-deref", "HEAD", "HEAD"));
    commit_files(git, worktree, git_directory);
    if (has_strayed)
        return_to_branch(git, worktree->path, reference);
}
