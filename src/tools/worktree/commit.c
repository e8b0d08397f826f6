#include "tools/worktree/commit.h"

#include <string.h>

#include "base/text.h"
#include "tools/worktree/folder.h"

enum {
    MAX_NAME_CHARACTERS = 200
};

static GPtrArray *list_staged(CvGit *git, const char *top, const char *since)
{
    return cv_git_list(git, top,
                       CV_WORDS("diff-index", "--cached", "--name-only", "-z", since, "--"));
}

void cv_worktree_note_preparation(CvGit *git, CvWorktree *worktree)
{
    const char *top = worktree->path;

    cv_git_run(git, top, CV_WORDS("add", "--all"));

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

/* A copy of .env or a link to node_modules is not the task's work, unless it has changed that. */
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
    if (untouched->len > 0)
        cv_git_feed(git, top, untouched,
                    CV_WORDS("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"));
}

/* A user's settings can change how git reads a pattern, and make the markers longer. */
static bool has_conflict_markers(CvGit *git, const char *top, const char *path)
{
    g_autofree char *yes = cv_git_ask(
        git, top, CV_WORDS("grep", "--quiet", "--extended-regexp", "-e", "^<{7,} ", "--", path));

    return yes != NULL;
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

static void commit_files(CvGit *git, const CvWorktree *worktree)
{
    const char *top = worktree->path;

    check_resolved(git, top);
    cv_git_run(git, top, CV_WORDS("add", "--all"));
    unstage_preparation(git, worktree);

    g_autoptr(GPtrArray) staged = list_staged(git, top, "HEAD");
    g_autofree char *merging = cv_git_find_commit(git, top, "MERGE_HEAD");

    if (staged->len == 0 && !merging)
        return;
    cv_git_identify(git, top);
    cv_git_run(git, top,
               CV_WORDS("commit", "--quiet", "--cleanup=whitespace", "--allow-empty-message",
                        "--message", worktree->title));
}

/* The files as they stand are the work, and the branch's own commits stay in its history. */
static void return_to_branch(CvGit *git, const CvWorktree *worktree, const char *reference)
{
    const char *top = worktree->path;
    g_autofree char *tip = cv_git_find_commit(git, top, reference);

    cv_git_identify(git, top);
    if (tip)
        cv_git_run(git, top,
                   CV_WORDS("merge", "--strategy=ours", "--no-ff", "--allow-unrelated-histories",
                            "--message", worktree->title, tip));
    cv_git_run(git, top, CV_WORDS("update-ref", reference, "HEAD"));
    cv_git_run(git, top, CV_WORDS("symbolic-ref", "HEAD", reference));
}

void cv_worktree_commit(CvGit *git, const CvWorktree *worktree)
{
    if (!worktree->is_prepared || !cv_worktree_exists(worktree))
        return;

    g_autofree char *reference = g_strconcat("refs/heads/", worktree->branch, NULL);
    g_autofree char *current =
        cv_git_ask(git, worktree->path, CV_WORDS("symbolic-ref", "--quiet", "HEAD"));
    bool has_strayed = g_strcmp0(current, reference) != 0;

    /* The task may have checked out one of the user's branches, which must not get the commit. */
    if (has_strayed)
        cv_git_run(git, worktree->path, CV_WORDS("update-ref", "--no-deref", "HEAD", "HEAD"));
    commit_files(git, worktree);
    if (has_strayed)
        return_to_branch(git, worktree, reference);
}

static json_t *describe_file(const char *numstat)
{
    g_auto(GStrv) fields = g_strsplit(numstat, "\t", 3);
    g_autofree char *name = cv_text_one_line(fields[2], MAX_NAME_CHARACTERS);

    if (strcmp(fields[0], "-") == 0)
        return json_sprintf("%s (binary)", name);
    return json_sprintf("%s +%s -%s", name, fields[0], fields[1]);
}

void cv_worktree_measure(CvGit *git, CvWorktree *worktree, const char *since, const char *tip)
{
    const char *top = worktree->repository;
    g_autoptr(GPtrArray) lines =
        cv_git_list(git, top, CV_WORDS("diff-tree", "-r", "--numstat", "-z", since, tip, "--"));
    g_autofree char *total =
        cv_git_ask(git, top, CV_WORDS("diff-tree", "-r", "--shortstat", since, tip, "--"));

    if (!total)
        return;
    json_array_clear(worktree->files);
    for (guint i = 0; i < lines->len; i++)
        json_array_append_new(worktree->files, describe_file(lines->pdata[i]));
    g_free(worktree->diffstat);
    worktree->diffstat = g_strdup(*total ? g_strstrip(total) : "0 files changed");
    g_free(worktree->commit);
    worktree->commit = g_strdup(tip);
}

/* Each of `ignored` is a file, or a folder that ends in a slash. */
static bool is_among(const GPtrArray *ignored, const char *path)
{
    for (guint i = 0; i < ignored->len; i++) {
        const char *entry = ignored->pdata[i];

        if (g_str_has_suffix(entry, "/") ? g_str_has_prefix(path, entry) : strcmp(path, entry) == 0)
            return true;
    }
    return false;
}

void cv_worktree_sift_ignored(CvGit *git, CvWorktree *worktree)
{
    if (!cv_worktree_exists(worktree))
        json_array_clear(worktree->ignored);
    if (json_array_size(worktree->ignored) == 0)
        return;

    g_autoptr(GPtrArray) ignored = cv_git_list(
        git, worktree->path,
        CV_WORDS("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"));

    for (size_t i = json_array_size(worktree->ignored); i > 0 && !git->error; i--) {
        const char *name = json_string_value(json_array_get(worktree->ignored, i - 1));
        g_autofree char *path = g_build_filename(worktree->path, name, NULL);

        if (!is_among(ignored, name) || !g_file_test(path, G_FILE_TEST_EXISTS))
            json_array_remove(worktree->ignored, i - 1);
    }
}
