#include "tools/worktree/merge.h"

#include "base/names.h"

static const struct {
    const char *marker;
    const char *name;
} operations[] = {
    {"MERGE_HEAD", "merge"},    {"rebase-merge", "rebase"},
    {"rebase-apply", "rebase"}, {"CHERRY_PICK_HEAD", "cherry-pick"},
    {"REVERT_HEAD", "revert"},  {"BISECT_LOG", "bisect"},
};

static void check_at_rest(CvGit *git, const char *top)
{
    g_autofree char *folder = cv_git_ask(git, top, CV_WORDS("rev-parse", "--absolute-git-dir"));

    for (size_t i = 0; folder && i < G_N_ELEMENTS(operations); i++) {
        g_autofree char *marker = g_build_filename(folder, operations[i].marker, NULL);

        if (g_file_test(marker, G_FILE_TEST_EXISTS))
            cv_git_fail(git, "%s is in the middle of a %s. Finish that, then merge again.", top,
                        operations[i].name);
    }
}

static char *make_merge_commit(CvGit *git, const char *top, const char *head, const char *tip,
                               const char *message)
{
    g_autoptr(GPtrArray) items = cv_git_list(
        git, top,
        CV_WORDS("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", head, tip));

    if (items->len == 0) {
        cv_git_fail(git, "git merge-tree gave no result");
        return NULL;
    }

    /* The merged tree comes first, and then each file that conflicts. */
    g_autofree char *tree = g_ptr_array_steal_index(items, 0);
    g_autofree char *conflicts = cv_git_name_paths(items);

    if (git->exit_code != 0)
        cv_git_fail(git,
                    "it conflicts in: %s\nIts branch is kept. A task that has a shell can be told "
                    "to run 'git merge %.12s' and resolve them; then merge again.",
                    conflicts, head);
    cv_git_identify(git, top);
    return cv_git_ask(git, top,
                      CV_WORDS("commit-tree", "-p", head, "-p", tip, "-m", message, tree));
}

/* In place of git's refusal, whose advice is about its own commands. */
static void explain_obstacle(CvGit *git, const char *top, const char *head, const char *commit)
{
    g_autoptr(GError) refusal = g_steal_pointer(&git->error);
    g_autoptr(GPtrArray) changed =
        cv_git_list(git, top, CV_WORDS("diff-tree", "-r", "--name-only", "-z", head, commit, "--"));
    g_autoptr(GPtrArray) dirty = cv_git_list_uncommitted(git, top, CV_GIT_WITH_IGNORED);
    g_autoptr(GPtrArray) both = g_ptr_array_new();

    for (guint i = 0; i < dirty->len; i++) {
        if (cv_names_contain(changed, dirty->pdata[i]))
            g_ptr_array_add(both, dirty->pdata[i]);
    }

    g_autofree char *names = cv_git_name_paths(both);

    if (both->len == 0)
        cv_git_fail(git, "%s", refusal->message);
    else
        cv_git_fail(git,
                    "uncommitted changes in %s are in the way: %s\nOnce they are committed or "
                    "stashed, merge again.",
                    top, names);
}

void cv_git_merge(CvGit *git, const char *top, const char *tip, const char *message)
{
    check_at_rest(git, top);

    g_autofree char *head = cv_git_find_commit(git, top, "HEAD");

    if (!head)
        cv_git_fail(git, "%s has no commit to merge into", top);

    g_autofree char *commit = cv_git_contains(git, top, tip, head)
                                  ? g_strdup(tip)
                                  : make_merge_commit(git, top, head, tip, message);

    if (git->error)
        return;
    if (!cv_git_run(git, top,
                    CV_WORDS("merge", "--quiet", "--ff-only", "--no-squash",
                             "--no-overwrite-ignore", commit)))
        explain_obstacle(git, top, head, commit);
}
