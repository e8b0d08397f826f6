#include "git/merge_checkout.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"
#include "git/git_folder.h"
#include "git/merge_files.h"
#include "git/merge_locks.h"
#include "git/merge_obstacles.h"

/* The paths that a move uses. It owns all but `top`. */
typedef struct {
    const char *top;
    char *folder; /* in git's folder; it exists for as long as the move is pending */
    char *plan_file;
    char *spare_index;
    char *staging;   /* on the checkout's file system */
    char *new_files; /* the files that are not in the checkout yet */
    char *old_files; /* the files that have been taken out of the checkout */
} Move;

static void clear_move(Move *move)
{
    g_free(move->folder);
    g_free(move->plan_file);
    g_free(move->spare_index);
    g_free(move->staging);
    g_free(move->new_files);
    g_free(move->old_files);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Move, clear_move)

GQuark cv_merge_unfinished_quark(void)
{
    return g_quark_from_static_string("cv-merge-unfinished");
}

/* A linked worktree's git folder may be on another file system. Its files are then staged in the
 * checkout, under a name that no project has. */
static Move locate(const char *top)
{
    g_autofree char *git_folder = cv_git_folder(top);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, git_folder, -1);
    g_autofree char *inner = g_build_filename(top, ".git", NULL);
    Move move = {.top = top, .folder = g_build_filename(git_folder, "covey-merge", NULL)};

    move.plan_file = g_build_filename(move.folder, "plan", NULL);
    move.spare_index = g_build_filename(move.folder, "index", NULL);
    move.staging = strcmp(git_folder, inner) == 0 && !g_file_test(inner, G_FILE_TEST_IS_SYMLINK)
                       ? g_build_filename(move.folder, "files", NULL)
                       : g_strdup_printf("%s/.covey-merge-%.12s", top, digest);
    move.new_files = g_build_filename(move.staging, "new", NULL);
    move.old_files = g_build_filename(move.staging, "old", NULL);
    return move;
}

static void make_folder(CvGit *git, const char *folder)
{
    if (!git->error && g_mkdir_with_parents(folder, ACCESSPERMS) != 0)
        cv_fail_errno(&git->error, "create", folder);
}

/* git reads attributes from its work tree, and runs filters there. The real checkout is therefore
 * the work tree, unless the merge changes the attributes. */
static void stage(CvGit *git, const Move *move, CvMergePlan *plan)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autofree char *prefix = g_strdup_printf("--prefix=%s/", move->new_files);
    g_autofree char *elsewhere = g_strconcat("--work-tree=", move->new_files, NULL);
    bool changes_attributes = false;

    for (guint i = 0; i < plan->changes->len; i++) {
        const CvMergeChange *change = plan->changes->pdata[i];

        changes_attributes |= g_str_has_suffix(change->path, ".gitattributes");
        if (cv_merge_entry_is_file(change->new_entry))
            g_ptr_array_add(paths, change->path);
    }
    cv_files_write(git, move->staging, ".gitignore", "*\n");
    make_folder(git, move->new_files);
    git->index_file = move->spare_index;
    cv_git_run(git, move->top, CV_WORDS("read-tree", plan->commit));
    cv_git_feed(git, move->top, paths,
                changes_attributes ? CV_WORDS(elsewhere, "checkout-index", "-z", "--stdin")
                                   : CV_WORDS("checkout-index", prefix, "-z", "--stdin"));
    git->index_file = NULL;
    for (guint i = 0; i < plan->changes->len; i++) {
        CvMergeChange *change = plan->changes->pdata[i];

        g_free(change->new_stamp);
        change->new_stamp = cv_files_stamp(move->new_files, change->path);
    }
}

static bool has_stamp(const char *top, const char *path, const char *stamp)
{
    g_autofree char *present = cv_files_stamp(top, path);

    return strcmp(present, stamp) == 0;
}

static void swap_file(CvGit *git, const Move *move, const CvMergeChange *change)
{
    if (*change->old_stamp) {
        if (!has_stamp(move->top, change->path, change->old_stamp))
            cv_git_fail(git, "%s was edited during the merge", change->path);
        cv_files_move(git, move->top, move->old_files, change->path);
    }
    if (*change->new_stamp)
        cv_files_move(git, move->new_files, move->top, change->path);
}

/* Deletions go first, because a folder may replace a file or a file may replace a folder. */
static void swap_files(CvGit *git, const Move *move, const CvMergePlan *plan)
{
    for (int is_written = 0; is_written <= 1; is_written++) {
        for (guint i = 0; i < plan->changes->len && !git->error; i++) {
            const CvMergeChange *change = plan->changes->pdata[i];

            if ((*change->new_stamp != '\0') == is_written)
                swap_file(git, move, change);
        }
    }
}

static void add_entry(GPtrArray *entries, const char *entry, const char *path)
{
    g_ptr_array_add(entries, g_strconcat(entry, "\t", path, NULL));
}

static void update_index(CvGit *git, const char *top, const GPtrArray *entries)
{
    if (entries->len == 0)
        return;
    cv_merge_await_index(git, top);
    cv_git_feed(git, top, entries, CV_WORDS("update-index", "-z", "--index-info"));
}

static void advance_index(CvGit *git, const char *top, const CvMergePlan *plan)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < plan->changes->len; i++) {
        const CvMergeChange *change = plan->changes->pdata[i];

        add_entry(entries, change->new_entry, change->path);
    }
    update_index(git, top, entries);
}

/* The index holds no times for the entries that were set, nor which of them a sparse checkout
 * leaves out. git repairs both later, so a failure here does not fail the merge. */
static void refresh_index(const char *top)
{
    CvGit git = {0};
    g_autofree char *is_sparse =
        cv_git_ask(&git, top, CV_WORDS("config", "--type=bool", "core.sparseCheckout"));

    cv_git_confirms(&git, top, CV_WORDS("update-index", "-q", "--unmerged", "--refresh"));
    if (g_strcmp0(is_sparse, "true") == 0)
        cv_git_run(&git, top, CV_WORDS("sparse-checkout", "reapply"));
    g_clear_error(&git.error);
}

/* git keeps an empty folder only for a submodule. */
static void settle_folder(const char *top, const char *path, const char *entry)
{
    g_autofree char *folder = g_build_filename(top, path, NULL);

    if (cv_merge_entry_is_absent(entry))
        cv_files_prune(top, path);
    else if (cv_merge_entry_is_submodule(entry) && cv_files_is_vacant(top, path))
        g_mkdir_with_parents(folder, ACCESSPERMS);
}

/* Finishes the move once HEAD has moved. It is safe to repeat. */
static void complete(const char *top, const CvMergePlan *plan)
{
    CvGit git = {0};

    for (guint i = 0; i < plan->changes->len; i++) {
        const CvMergeChange *change = plan->changes->pdata[i];

        settle_folder(top, change->path, change->new_entry);
    }
    cv_git_run(&git, top, CV_WORDS("update-ref", "ORIG_HEAD", plan->head));
    g_clear_error(&git.error);
    refresh_index(top);
}

static void take_new_file_back(CvGit *git, const Move *move, const CvMergeChange *change,
                               GPtrArray *edited)
{
    if (!*change->new_stamp || cv_files_has(move->new_files, change->path))
        return;
    if (has_stamp(move->top, change->path, change->new_stamp))
        cv_files_move(git, move->top, move->new_files, change->path);
    else if (cv_files_has(move->top, change->path))
        g_ptr_array_add(edited, change->path);
}

/* If the new file has not been taken back, the user has changed or deleted it. */
static void put_old_file_back(CvGit *git, const Move *move, const CvMergeChange *change,
                              GPtrArray *edited)
{
    if (git->error || !cv_files_has(move->old_files, change->path) ||
        (*change->new_stamp && !cv_files_has(move->new_files, change->path)))
        return;
    if (cv_files_is_vacant(move->top, change->path))
        cv_files_move(git, move->old_files, move->top, change->path);
    else
        g_ptr_array_add(edited, change->path);
}

static void restore_index(CvGit *git, const char *top, const CvMergePlan *plan,
                          const GPtrArray *changes)
{
    g_autoptr(GHashTable) is_not_new = cv_merge_ask_staged(git, top, plan->commit);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < changes->len; i++) {
        const CvMergeChange *change = changes->pdata[i];

        if (!g_hash_table_contains(is_not_new, change->path))
            add_entry(entries, change->old_entry, change->path);
    }
    update_index(git, top, entries);
    if (entries->len > 0)
        refresh_index(top);
}

/* Each step puts a file where it was before the swap, so this too may be interrupted. It adds to
 * `edited` the borrowed paths at which the user has put something else. */
static void restore_files(CvGit *git, const Move *move, const GPtrArray *changes, GPtrArray *edited)
{
    g_autofree char *spent = g_build_filename(move->staging, "spent", NULL);

    if (!g_file_test(move->new_files, G_FILE_TEST_IS_DIR))
        return;
    for (guint i = 0; i < changes->len; i++)
        take_new_file_back(git, move, changes->pdata[i], edited);
    for (guint i = 0; i < changes->len; i++)
        put_old_file_back(git, move, changes->pdata[i], edited);
    for (guint i = 0; i < changes->len; i++) {
        const CvMergeChange *change = changes->pdata[i];

        settle_folder(move->top, change->path, change->old_entry);
    }
    /* The rename marks this as done. On a full disk, the index needs the files' space. */
    if (!git->error && rename(move->new_files, spent) == 0)
        cv_git_erase(git, move->staging);
}

static void roll_back(CvGit *git, const Move *move, const CvMergePlan *plan, GPtrArray *edited)
{
    g_autoptr(GHashTable) is_committed = cv_merge_ask_changed(git, move->top, plan->head, "HEAD");
    g_autoptr(GPtrArray) changes = g_ptr_array_new();

    for (guint i = 0; i < plan->changes->len && !git->error; i++) {
        CvMergeChange *change = plan->changes->pdata[i];

        if (!g_hash_table_contains(is_committed, change->path))
            g_ptr_array_add(changes, change);
    }
    restore_files(git, move, changes, edited);
    restore_index(git, move->top, plan, changes);
}

static void discard(CvGit *git, const Move *move)
{
    if (git->error)
        return;
    unlink(move->plan_file);
    if (!cv_path_below(move->folder, move->staging))
        cv_git_erase(git, move->staging);
    cv_git_erase(git, move->folder);
}

bool cv_merge_is_pending(const char *top)
{
    g_auto(Move) move = locate(top);

    return g_file_test(move.folder, G_FILE_TEST_IS_DIR);
}

static char *describe_rollback(const char *top, const GPtrArray *edited)
{
    g_autofree char *names = cv_git_name_paths(edited);

    return g_strdup_printf("an interrupted merge into %s was rolled back%s%s", top,
                           edited->len > 0 ? ", but for the files that were edited since: " : "",
                           names);
}

static char *settle(CvGit *git, const Move *move, const CvMergePlan *plan)
{
    g_autoptr(GPtrArray) edited = g_ptr_array_new();

    cv_merge_clear_stale_locks(git, move->top, move->plan_file);

    g_autofree char *head = cv_git_find_commit(git, move->top, "HEAD");
    g_autofree char *commit = cv_git_find_commit(git, move->top, plan->commit);

    if (g_strcmp0(head, plan->commit) == 0)
        complete(move->top, plan);
    if (commit && cv_git_contains(git, move->top, head, commit))
        return NULL;
    roll_back(git, move, plan, edited);
    return git->error ? NULL : describe_rollback(move->top, edited);
}

char *cv_merge_recover(CvGit *git, const char *top)
{
    if (git->error || !cv_merge_is_pending(top))
        return NULL;

    g_auto(Move) move = locate(top);
    g_autoptr(CvMergePlan) plan = cv_merge_plan_load(git, move.plan_file);
    char *note = plan ? settle(git, &move, plan) : NULL;

    discard(git, &move);
    if (git->error && g_file_test(move.plan_file, G_FILE_TEST_EXISTS)) {
        g_autoptr(GError) cause = git->error;

        git->error = g_error_new(CV_MERGE_UNFINISHED, 0,
                                 "%s holds a part of a merge, which could not be rolled back: %s\n"
                                 "The next merge, or the next session there, tries again.",
                                 top, cause->message);
    }
    return note;
}

/* If the failure came after HEAD moved, the merge has succeeded and the error is dropped. */
static void give_up(CvGit *git, const char *top, const char *commit)
{
    CvGit recovery = {0};

    g_free(cv_merge_recover(&recovery, top));
    if (g_error_matches(recovery.error, CV_MERGE_UNFINISHED, 0)) {
        g_prefix_error(&recovery.error, "%s\n", git->error->message);
        g_error_free(git->error);
        git->error = recovery.error;
        return;
    }
    g_clear_error(&recovery.error);

    g_autofree char *head = cv_git_find_commit(&recovery, top, "HEAD");

    if (g_strcmp0(head, commit) == 0)
        g_clear_error(&git->error);
    g_clear_error(&recovery.error);
}

void cv_merge_move_checkout(CvGit *git, const char *top, const char *head, const char *commit,
                            const char *reason)
{
    g_auto(Move) move = locate(top);
    g_autoptr(CvMergePlan) plan = cv_merge_plan_new(git, top, head, commit);
    CvGit tidying = {0};

    if (git->error)
        return;
    make_folder(git, move.folder);
    cv_merge_check_obstacles(git, top, plan, move.spare_index);
    stage(git, &move, plan);
    cv_merge_await_index(git, top);
    cv_merge_plan_save(git, plan, move.plan_file);
    swap_files(git, &move, plan);
    advance_index(git, top, plan);
    if (!cv_git_run(git, top, CV_WORDS("update-ref", "-m", reason, "HEAD", commit, head))) {
        give_up(git, top, commit);
        return;
    }
    complete(top, plan);
    discard(&tidying, &move);
    g_clear_error(&tidying.error);
}
