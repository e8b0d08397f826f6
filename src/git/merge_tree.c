#include "git/merge_tree.h"

char *cv_merge_trees(CvGit *git, const char *top, const char *ours, const char *theirs,
                     char **conflicts)
{
    g_autoptr(GPtrArray) items =
        cv_git_list(git, top,
                    CV_WORDS("merge-tree", "--write-tree", "--allow-unrelated-histories",
                             "--name-only", "--no-messages", "-z", ours, theirs));

    if (items->len == 0) {
        cv_git_fail(git, "git merge-tree gave no result");
        return NULL;
    }

    /* The merged tree comes first, and then each file that conflicts. */
    char *tree = g_ptr_array_steal_index(items, 0);

    if (conflicts)
        *conflicts = git->exit_code != 0 ? cv_git_name_paths(items) : NULL;
    return tree;
}

char *cv_merge_make_commit(CvGit *git, const char *top, const char *files, const char *message,
                           const char *parent, const char *second_parent)
{
    if (git->error)
        return NULL;

    g_autofree char *tree = g_strconcat(files, "^{tree}", NULL);

    cv_git_identify(git, top);

    char *commit = cv_git_ask(git, top,
                              CV_WORDS("commit-tree", "-m", message, tree, "-p", parent,
                                       second_parent ? "-p" : NULL, second_parent));

    if (!commit)
        cv_git_fail(git, "git commit-tree gave no result");
    return commit;
}

bool cv_merge_is_same_tree(CvGit *git, const char *top, const char *one, const char *other)
{
    return cv_git_confirms(
        git, top,
        CV_WORDS("diff-tree", "-r", "--quiet", "--ignore-submodules=none", one, other, "--"));
}
