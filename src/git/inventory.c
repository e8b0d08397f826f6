#include "git/inventory.h"

#include <string.h>

#include "base/text.h"
#include "git/folder.h"
#include "git/location.h"
#include "git/snapshot.h"
#include "git/stray_commits.h"
#include "git/uncommitted.h"

enum {
    MAX_NAME_CHARACTERS = 200
};

/* `numstat` is the lines added, the lines removed and the name, with tabs between. */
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
    cv_text_assign(&worktree->diffstat, *total ? g_strstrip(total) : "0 files changed");
    cv_text_assign(&worktree->commit, tip);
}

static void append_names(GString *out, const char *label, const GPtrArray *names)
{
    g_autofree char *joined = cv_git_name_paths(names);

    if (names->len > 0)
        g_string_append_printf(out, "%s%s: %s", out->len > 0 ? "; " : "", label, joined);
}

/* Returns an owned array of borrowed texts. */
static GPtrArray *list_texts(const json_t *texts)
{
    GPtrArray *list = g_ptr_array_new();

    for (size_t i = 0; i < json_array_size(texts); i++)
        g_ptr_array_add(list, (char *)json_string_value(json_array_get(texts, i)));
    return list;
}

char *cv_worktree_name_leftovers(const CvWorktree *worktree)
{
    g_autoptr(GPtrArray) ignored = list_texts(worktree->ignored);
    g_autoptr(GPtrArray) commits = list_texts(worktree->stray_commits);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    GString *text = g_string_new(NULL);

    /* The ignored paths are in the same order in both lists. */
    for (size_t i = 0, next = 0; i < json_array_size(worktree->uncommitted); i++) {
        const char *path = json_string_value(json_array_get(worktree->uncommitted, i));

        if (next < ignored->len && strcmp(path, ignored->pdata[next]) == 0)
            next++;
        else
            g_ptr_array_add(others, (char *)path);
    }
    append_names(text, "not committed", others);
    append_names(text, "ignored by git", ignored);
    append_names(text, "stashed, or committed off its branch", commits);
    return g_string_free(text, FALSE);
}

static void forget_leftovers(CvWorktree *worktree)
{
    json_array_clear(worktree->uncommitted);
    json_array_clear(worktree->ignored);
    json_array_clear(worktree->stray_commits);
}

bool cv_worktree_check_leftovers(CvWorktree *worktree)
{
    /* The task does not begin until the worktree is prepared. */
    if (!worktree->is_prepared || !cv_worktree_exists(worktree) ||
        cv_snapshot_is_current(worktree->path)) {
        forget_leftovers(worktree);
        return true;
    }

    CvGit git = {0};
    g_autofree char *git_directory = cv_worktree_locate(&git, worktree->repository, worktree->path);

    if (git_directory)
        cv_worktree_list_uncommitted(&git, worktree, git_directory);
    cv_worktree_list_stray_commits(&git, worktree);

    g_autoptr(GError) error = git.error;
    g_autofree char *names = cv_worktree_name_leftovers(worktree);

    if (*names) {
        cv_worktree_warn(worktree, "the worktree %s is kept, for work that its branch lacks (%s)",
                         worktree->path, names);
    } else if (error) {
        json_array_append_new(worktree->uncommitted, json_string("./"));
        cv_worktree_warn(worktree, "the worktree %s is kept, as it could not be checked: %s",
                         worktree->path, error->message);
    }
    return !cv_worktree_has_leftovers(worktree);
}
