#include "runtime/task/worktree_view.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "runtime/task/worktree.h"

/* The worktree's .git file is protected, because it says which repository covey commits to. */
static bool is_writable(const CvWorktree *worktree, const char *path)
{
    const char *below = cv_path_below(worktree->path, path);

    return below && strcmp(below, ".git") != 0 && !g_str_has_prefix(below, ".git/");
}

char *cv_worktree_forbids(const CvTask *task, const CvAction *action)
{
    const CvWorktree *worktree = cv_task_worktree(task);

    if (!worktree || action->access == CV_ACCESS_READ)
        return NULL;
    for (size_t i = 0; i < action->path_count; i++) {
        if (!is_writable(worktree, action->paths[i].resolved))
            return g_strdup_printf("the task's worktree, as it may change only the files in %s",
                                   worktree->path);
    }
    return NULL;
}

static char *name_directory(const char *directory)
{
    g_autofree char *shown = cv_text_one_line(directory, G_MAXINT);

    return g_strconcat("Working directory: ", shown, "\n", NULL);
}

void cv_worktree_instruct(GString *prompt, const CvTask *task)
{
    const CvWorktree *worktree = cv_task_worktree(task);

    if (!worktree)
        return;

    g_autofree char *usual = name_directory(task->tree->tools.directory);
    g_autofree char *own = name_directory(worktree->directory);
    g_autofree char *text = g_strdup_printf(
        "You work in %s, in a git worktree on the branch %s. Change files only there, also where "
        "your task names them in another checkout. Your changes are committed for you when you "
        "finish, apart from ignored files and those in a submodule or a nested repository. Stay on "
        "that branch. Do not use git stash, and do not change git's settings or hooks: all three "
        "are shared with the user and other tasks.",
        worktree->directory, worktree->branch);

    g_string_replace(prompt, usual, own, 0);
    cv_text_append_paragraph(prompt, text);
}

static const CvWorktree *planned_worktree(const CvTask *task)
{
    const CvWorktree *worktree = cv_task_own_worktree(task);

    return worktree && worktree->base_commit ? worktree : NULL;
}

void cv_worktree_append_text(GString *out, const CvTask *task)
{
    static const char *const notes[] = {
        [CV_WORKTREE_PLANNED] = "Its work stays there until it is merged",
        [CV_WORKTREE_ACTIVE] = "Its work stays there until it is merged",
        [CV_WORKTREE_UNMERGED] = "Its work is not merged yet",
        [CV_WORKTREE_MERGED] = "Its work is merged",
        [CV_WORKTREE_REMOVED] = "It changed nothing, so the worktree is removed",
    };
    const CvWorktree *worktree = planned_worktree(task);

    if (!worktree)
        return;

    bool is_only_remote =
        worktree->state == CV_WORKTREE_REMOVED && cv_worktree_has_any_leftovers(worktree);

    g_string_append_printf(out, "Worktree: %s\nBranch:   %s\nBase:     %s\n%s", worktree->path,
                           worktree->branch, worktree->base_commit,
                           is_only_remote ? "git took none of its work, which stays on its worker"
                                          : notes[worktree->state]);
    if (worktree->state == CV_WORKTREE_MERGED && cv_worktree_has_any_leftovers(worktree))
        g_string_append(out, ", apart from what git did not take");
    if (worktree->state == CV_WORKTREE_UNMERGED)
        g_string_append_printf(out, ": merge_background_agent task_id=%s\n", task->id);
    else
        g_string_append(out, ".\n");
}

void cv_worktree_add_fields(json_t *entry, const CvTask *task)
{
    const CvWorktree *worktree = planned_worktree(task);

    if (!worktree)
        return;
    cv_json_set_text(entry, "worktree", worktree->path);
    cv_json_set_text(entry, "branch", worktree->branch);
    cv_json_set_text(entry, "base_commit", worktree->base_commit);
    cv_json_set_text(entry, "worktree_state", cv_worktree_state_name(worktree->state));
}
