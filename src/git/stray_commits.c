#include "git/stray_commits.h"

#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "git/reflog.h"

enum {
    SUBJECT_CHARACTERS = 100
};

static void keep(CvGit *git, const char *top, const char *commit)
{
    g_autofree char *reference = g_strdup_printf("refs/covey/kept/%.12s", commit);

    cv_git_run(git, top, CV_WORDS("update-ref", reference, commit));
}

static char *read_subject(CvGit *git, const char *top, const char *commit)
{
    g_autofree char *subject = cv_git_ask(
        git, top,
        CV_WORDS("rev-list", "--max-count=1", "--no-commit-header", "--format=%s", commit, "--"));

    return g_strdup(subject ? subject : "");
}

/* Whether one of `texts` starts with `commit`. */
static bool lists(const json_t *texts, const char *commit)
{
    for (size_t i = 0; i < json_array_size(texts); i++) {
        if (g_str_has_prefix(json_string_value(json_array_get(texts, i)), commit))
            return true;
    }
    return false;
}

static void add_stray(CvGit *git, CvWorktree *worktree, const char *commit)
{
    const char *top = worktree->repository;
    g_autofree char *branch = cv_git_branch_reference(worktree->branch);
    g_autofree char *unmerged =
        cv_git_ask(git, top,
                   CV_WORDS("rev-list", "--max-count=1", "--ignore-missing", commit, "--not",
                            branch, worktree->base_commit, "HEAD", "--"));

    if (!unmerged || !*unmerged || lists(worktree->stray_commits, commit))
        return;

    g_autofree char *subject = read_subject(git, top, commit);
    g_autofree char *line = cv_text_one_line(subject, SUBJECT_CHARACTERS);

    keep(git, top, commit);
    json_array_append_new(worktree->stray_commits, json_sprintf("%s %s", commit, line));
}

/* git starts the message of a stash with "On BRANCH: " or "WIP on BRANCH: ". */
static bool was_stashed_on(const CvReflogEntry *entry, const char *branch)
{
    g_autofree char *named = g_strconcat("On ", branch, ": ", NULL);
    g_autofree char *unnamed = g_strconcat("WIP on ", branch, ": ", NULL);

    return g_str_has_prefix(entry->message, named) || g_str_has_prefix(entry->message, unnamed);
}

/* `moves` is the reflog of the worktree's HEAD. A checkout's message ends with its target. */
static bool is_tasks_stash(const CvWorktree *worktree, const GArray *moves,
                           const CvReflogEntry *entry)
{
    bool is_own = was_stashed_on(entry, worktree->branch);

    for (guint i = 0; i < moves->len; i++) {
        const CvReflogEntry *move = &g_array_index(moves, CvReflogEntry, i);

        if (cv_reflog_is_checkout(move))
            is_own |= was_stashed_on(entry, strrchr(move->message, ' ') + 1) ||
                      was_stashed_on(entry, "(no branch)");
    }
    return is_own && !lists(worktree->stash, entry->commit);
}

/* Whether the task made the commit `left`, and gave it a branch of its own before a reset. */
static bool was_set_aside(CvGit *git, const char *top, const CvReflogEntry *left,
                          const CvReflogEntry *next)
{
    if (!g_str_has_prefix(left->message, "commit") || !g_str_has_prefix(next->message, "reset: "))
        return false;

    g_autofree char *branch = cv_git_ask(
        git, top, CV_WORDS("for-each-ref", "--count=1", "--points-at", left->commit, "refs/heads"));

    return branch && *branch;
}

/* Any other commit that the task has amended or reset away was given up on purpose. */
void cv_worktree_list_stray_commits(CvGit *git, CvWorktree *worktree)
{
    g_autoptr(GArray) moves = cv_reflog_read(git, worktree->path, "HEAD");
    g_autoptr(GArray) stash = cv_reflog_read(git, worktree->path, "refs/stash");

    if (git->error)
        return;
    json_array_clear(worktree->stray_commits);
    for (guint i = 1; i < moves->len; i++) {
        const CvReflogEntry *left = &g_array_index(moves, CvReflogEntry, i);
        const CvReflogEntry *next = left - 1;

        if ((cv_reflog_is_checkout(next) && !cv_reflog_found_by_checkout(moves, left->commit)) ||
            was_set_aside(git, worktree->path, left, next))
            add_stray(git, worktree, left->commit);
    }
    for (guint i = 0; i < stash->len; i++) {
        const CvReflogEntry *entry = &g_array_index(stash, CvReflogEntry, i);

        if (is_tasks_stash(worktree, moves, entry))
            add_stray(git, worktree, entry->commit);
    }
}

void cv_worktree_note_stash(CvGit *git, CvWorktree *worktree)
{
    g_autoptr(GArray) stash = cv_reflog_read(git, worktree->path, "refs/stash");

    for (guint i = 0; i < stash->len; i++) {
        const CvReflogEntry *entry = &g_array_index(stash, CvReflogEntry, i);

        if (!was_stashed_on(entry, worktree->branch) && !lists(worktree->stash, entry->commit) &&
            !lists(worktree->stray_commits, entry->commit))
            json_array_append_new(worktree->stash, json_string(entry->commit));
    }
}

static bool has_changed_its_files(CvGit *git, const CvWorktree *worktree, const char *stash)
{
    const char *top = worktree->repository;
    g_autofree char *branch = cv_git_branch_reference(worktree->branch);
    g_autoptr(GPtrArray) changed = cv_git_list(
        git, top,
        CV_WORDS("diff-tree", "-r", "--name-only", "-z", worktree->base_commit, branch, "--"));
    g_autoptr(GPtrArray) stashed = cv_git_list(
        git, top, CV_WORDS("stash", "show", "--include-untracked", "--name-only", "-z", stash));

    for (guint i = 0; i < stashed->len; i++) {
        if (cv_names_contain(changed, stashed->pdata[i]))
            return true;
    }
    return false;
}

static void keep_entry(CvGit *git, CvWorktree *worktree, const char *commit)
{
    const char *top = worktree->repository;
    g_autofree char *subject = read_subject(git, top, commit);
    g_autofree char *shown = cv_text_one_line(subject, SUBJECT_CHARACTERS);

    keep(git, top, commit);
    cv_git_identify(git, top);
    if (has_changed_its_files(git, worktree, commit) &&
        cv_git_run(git, top, CV_WORDS("stash", "store", "--message", subject, commit)))
        cv_worktree_warn(worktree,
                         "the task seems to have popped a stash that is not its own (%s, %.12s). "
                         "That is back in the stash, and its changes may be among the task's",
                         shown, commit);
    else
        cv_worktree_warn(worktree,
                         "a stash that is not the task's (%s) was dropped while the task ran. "
                         "'git stash apply %.12s' brings it back",
                         shown, commit);
}

void cv_worktree_restore_stash(CvWorktree *worktree)
{
    if (json_array_size(worktree->stash) == 0)
        return;

    CvGit git = {0};
    g_autoptr(GArray) stash = cv_reflog_read(&git, worktree->repository, "refs/stash");
    g_autoptr(GPtrArray) present = g_ptr_array_new();

    for (guint i = 0; i < stash->len; i++)
        g_ptr_array_add(present, g_array_index(stash, CvReflogEntry, i).commit);
    /* The oldest entry goes first, so that the restored entries keep their order. */
    for (size_t i = json_array_size(worktree->stash); i > 0 && !git.error; i--) {
        const char *commit = json_string_value(json_array_get(worktree->stash, i - 1));
        g_autofree char *gone = cv_names_contain(present, commit)
                                    ? NULL
                                    : cv_git_find_commit(&git, worktree->repository, commit);

        if (gone)
            keep_entry(&git, worktree, gone);
    }
    g_clear_error(&git.error);
}
