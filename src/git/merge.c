#include "git/merge.h"

#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "git/git_folder.h"
#include "git/inventory.h"
#include "git/merge_checkout.h"
#include "git/merge_hooks.h"
#include "git/merge_plan.h"
#include "git/merge_reflog.h"
#include "git/merge_tree.h"
#include "git/stale_locks.h"

/* A message is one argument of git, and the system limits those to 128 KiB. */
enum {
    MAX_MESSAGE_BYTES = 64 * 1024
};

static const struct {
    const char *marker;
    const char *name;
} operations[] = {
    {"MERGE_HEAD", "merge"},
    {"rebase-merge", "rebase"},
    {"rebase-apply", "rebase"},
    {"CHERRY_PICK_HEAD", "cherry-pick"},
    {"REVERT_HEAD", "revert"},
    {"BISECT_LOG", "bisect"},
    {"sequencer", "cherry-pick or revert"},
};

static void check_at_rest(CvGit *git, const char *top)
{
    g_autofree char *folder = cv_git_folder(top);

    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        g_autofree char *marker = g_build_filename(folder, operations[i].marker, NULL);

        if (g_file_test(marker, G_FILE_TEST_EXISTS))
            cv_git_fail(git, "%s is in the middle of a %s. Finish that, then merge again.", top,
                        operations[i].name);
    }
}

/* Where a checkout stood when a merge began. It owns all but `top`. */
typedef struct {
    const char *top;
    char *head;
    char *reference; /* of its branch, or NULL if HEAD is detached */
} Target;

static void clear_target(Target *target)
{
    g_free(target->head);
    g_free(target->reference);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Target, clear_target)

static Target read_target(CvGit *git, const char *top)
{
    check_at_rest(git, top);

    Target target = {top, cv_git_find_commit(git, top, "HEAD"),
                     cv_git_ask(git, top, CV_WORDS("symbolic-ref", "--quiet", "HEAD"))};

    if (!target.head)
        cv_git_fail(git, "%s has no commit to merge into", top);
    return target;
}

/* Returns an owned commit that has `tip` in its history: `tip` itself, for a fast-forward. */
static char *join_histories(CvGit *git, const Target *target, const char *tip, const char *message,
                            bool needs_commit)
{
    if (!needs_commit && cv_git_contains(git, target->top, tip, target->head))
        return g_strdup(tip);

    g_autofree char *conflicts = NULL;
    g_autofree char *tree = cv_merge_trees(git, target->top, target->head, tip, &conflicts);

    if (conflicts)
        cv_git_fail(git,
                    "it conflicts in: %s\nIts branch is kept. A task that has a shell can be told "
                    "to run 'git merge %.12s' and resolve them; then merge again.",
                    conflicts, target->head);
    return cv_merge_make_commit(git, target->top, tree, message, target->head, tip);
}

/* Hooks may take minutes, in which the user may commit or change branches. */
static void move_to(CvGit *git, const Target *target, const char *commit, const char *tip,
                    const GPtrArray *others)
{
    g_auto(Target) now = read_target(git, target->top);
    g_autofree char *reason = cv_merge_reflog_message(tip, others);

    if (g_strcmp0(now.head, target->head) != 0 || g_strcmp0(now.reference, target->reference) != 0)
        cv_git_fail(git, "the HEAD of %s moved during the merge. Merge again.", target->top);
    if (!git->error && strcmp(commit, target->head) != 0)
        cv_merge_move_checkout(git, target->top, target->head, commit, reason);
}

void cv_git_merge(CvGit *git, const char *top, const char *tip, const GPtrArray *others,
                  const char *message)
{
    g_auto(Target) target = read_target(git, top);
    g_autofree char *commit = join_histories(git, &target, tip, message, false);

    move_to(git, &target, commit, tip, others);
}

/* Returns the owned tree of the checkout with the task's own changes. git takes the base of a merge
 * from the history, so each side is first made a child of the commit at which those changes start.
 */
static char *apply_own_changes(CvGit *git, const Target *target, const CvMergeOrigin *origin)
{
    const char *top = target->top;
    g_autofree char *ours =
        cv_merge_make_commit(git, top, target->head, "Ours", origin->since, NULL);
    g_autofree char *theirs =
        cv_merge_make_commit(git, top, origin->tip, "Theirs", origin->since, NULL);
    g_autofree char *conflicts = NULL;
    char *tree = cv_merge_trees(git, top, ours, theirs, &conflicts);

    if (conflicts)
        cv_git_fail(git,
                    "it conflicts in: %s\nIts branch is kept. It builds on commits that this "
                    "checkout lacks. Merge it where they are, or tell a task that has a shell to "
                    "run 'git rebase --onto %.12s %.12s' and resolve them; then merge again.",
                    conflicts, target->head, origin->since);
    return tree;
}

static GPtrArray *list_messages(CvGit *git, const char *top, const char *tip, const char *other)
{
    GPtrArray *messages =
        cv_git_list(git, top,
                    CV_WORDS("log", "--no-merges", "--reverse", "--no-show-signature", "-z",
                             "--format=%B", tip, "--not", other, "HEAD", "--"));

    for (guint i = 0; i < messages->len; i++)
        g_strstrip(messages->pdata[i]);
    return messages;
}

/* Returns the owned messages of the task's commits, oldest first and without duplicates. Messages
 * of the commits that the task started from are left out, since a rebase may have copied them. */
static char *gather_messages(CvGit *git, const char *top, const CvWorktree *worktree,
                             const CvMergeOrigin *origin)
{
    g_autoptr(GPtrArray) messages = list_messages(git, top, origin->tip, origin->since);
    g_autoptr(GPtrArray) seen = list_messages(git, top, origin->since, origin->tip);
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < messages->len; i++) {
        const char *message = messages->pdata[i];

        if (!*message || cv_names_contain(seen, message) ||
            text->len + strlen(message) > MAX_MESSAGE_BYTES)
            continue;
        g_ptr_array_add(seen, g_strdup(message));
        cv_text_append_paragraph(text, message);
    }
    if (text->len == 0)
        g_string_assign(text, worktree->title);
    return g_string_free(text, FALSE);
}

/* Returns an owned child of HEAD with the task's own changes, or HEAD if it has them all. */
static char *squash(CvGit *git, const Target *target, const CvWorktree *worktree,
                    const CvMergeOrigin *origin, const char *message)
{
    const char *top = target->top;
    g_autofree char *joined =
        origin->bases->len == 0 ? join_histories(git, target, origin->tip, "Merge", false) : NULL;
    g_autofree char *tree = joined ? g_strdup(joined) : apply_own_changes(git, target, origin);

    if (cv_merge_is_same_tree(git, top, target->head, tree))
        return g_strdup(target->head);

    g_autofree char *own_message = message ? NULL : gather_messages(git, top, worktree, origin);

    return cv_merge_make_commit(git, top, tree, message ? message : own_message, target->head,
                                NULL);
}

/* Whether the task's commits hold a file that its overall diff, and so the report, does not show.
 * An example is a copy of .env that one commit added and a later commit removed. */
static bool has_undone_changes(CvGit *git, const char *top, const CvMergeOrigin *origin)
{
    g_autoptr(GHashTable) landing = cv_merge_ask_changed(git, top, origin->since, origin->tip);
    g_autoptr(GPtrArray) touched = cv_git_list(
        git, top,
        CV_WORDS("log", "--format=", "--name-only", "--find-renames", "--diff-filter=DM",
                 "--no-show-signature", "-z", origin->tip, "--not", origin->since, "HEAD", "--"));

    for (guint i = 0; i < touched->len; i++) {
        if (!g_hash_table_contains(landing, touched->pdata[i]))
            return true;
    }
    return false;
}

/* With hooks, the task's commits stay out of the history. Otherwise a secret that one commit adds
 * and a later commit removes would land without being checked. */
static char *make_commit_to_land(CvGit *git, const Target *target, const CvWorktree *worktree,
                                 const CvMergeOrigin *origin, const char *message)
{
    g_autoptr(CvHookFiles) hooks = strcmp(target->top, worktree->repository) == 0
                                       ? cv_merge_find_hooks(git, target->top)
                                       : NULL;
    g_autofree char *merge_message = g_strconcat("Merge: ", worktree->title, NULL);

    if (!hooks && origin->bases->len == 0 && !has_undone_changes(git, target->top, origin))
        return join_histories(git, target, origin->tip, message ? message : merge_message,
                              message != NULL);

    g_autofree char *candidate = squash(git, target, worktree, origin, message);
    g_autofree char *folder = g_path_get_dirname(worktree->path);
    g_autofree char *scratch = g_build_filename(folder, ".hooks", NULL);

    if (!hooks || git->error || strcmp(candidate, target->head) == 0)
        return g_steal_pointer(&candidate);
    return cv_merge_run_hooks(git, hooks, target->top, candidate, scratch);
}

/* Returns the owned "ID subject" of the newest commits of others that the checkout lacks. */
static char *name_left_out(CvGit *git, const Target *target, const CvMergeOrigin *origin)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < origin->bases->len; i++) {
        char *name = cv_git_ask(git, target->top,
                                CV_WORDS("log", "-1", "--no-show-signature", "--format=%h \"%s\"",
                                         origin->bases->pdata[i], "--not", target->head, "--"));

        if (name && *name)
            g_ptr_array_add(names, name);
        else
            g_free(name);
    }
    return names->len > 0 ? cv_git_name_paths(names) : NULL;
}

static void keep(CvGit *git, const char *top, const char *reference, const char *commit)
{
    g_autofree char *common = cv_git_common_folder(top);
    g_autofree char *lock = g_strdup_printf("%s/%s.lock", common, reference);

    cv_git_clear_stale_lock(lock, top, NULL);
    cv_git_run(git, top, CV_WORDS("update-ref", reference, commit));
}

/* The checkout has moved, so nothing here may fail the merge. */
static void note_landing(CvWorktree *worktree, const Target *target, const char *commit,
                         const char *tip)
{
    CvGit git = {0};
    g_autofree char *branch =
        target->reference ? g_utf8_make_valid(target->reference + strlen("refs/heads/"), -1) : NULL;

    cv_worktree_measure(&git, worktree, target->head, commit);
    g_clear_error(&git.error);
    cv_text_assign(&worktree->commit, tip);
    cv_text_assign(&worktree->merge_checkout, target->top);
    cv_text_assign(&worktree->merge_branch, branch);
    cv_text_assign(&worktree->merge_commit, commit);
}

void cv_merge_task_work(CvGit *git, CvWorktree *worktree, const CvMergeOrigin *origin,
                        const char *top, const char *message)
{
    g_auto(Target) target = read_target(git, top);
    g_autofree char *left_out = name_left_out(git, &target, origin);
    g_autofree char *keeper = g_strconcat("refs/covey/merged/", worktree->branch, NULL);

    if (left_out && cv_merge_is_same_tree(git, top, origin->since, origin->tip))
        cv_git_fail(git,
                    "it has no changes of its own, only commits of others, up to %s. The user can "
                    "take those with 'git merge %s'.",
                    left_out, worktree->branch);
    if (message && strlen(message) > MAX_MESSAGE_BYTES)
        cv_git_fail(git, "the message is longer than %d KiB", MAX_MESSAGE_BYTES >> 10);
    if (git->error)
        return;

    g_autofree char *commit = make_commit_to_land(git, &target, worktree, origin, message);
    /* The task's branch is about to be deleted, and may be the only ref to these commits. */
    bool needs_ref = !target.reference || origin->has_taken_in;

    git->is_cancelled = NULL;
    if (needs_ref)
        keep(git, top, keeper, origin->tip);
    move_to(git, &target, commit, origin->tip, NULL);
    if (git->error)
        return;
    note_landing(worktree, &target, commit, origin->tip);
    if (left_out)
        cv_worktree_warn(worktree,
                         "only its own changes were merged, and not the commits of others "
                         "that it built on, up to %s",
                         left_out);
    if (needs_ref)
        cv_worktree_warn(worktree, "%sits commits are kept as %s",
                         target.reference ? "" : "HEAD is on no branch, so ", keeper);
}
