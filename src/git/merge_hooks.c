#include "git/merge_hooks.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/output_filter.h"
#include "base/path.h"
#include "base/text.h"
#include "git/git_folder.h"
#include "git/location.h"
#include "git/merge_files.h"
#include "git/merge_plan.h"
#include "git/merge_tree.h"

enum {
    MAX_OUTPUT_BYTES = 4000
};

/* The ignored folders in which a project keeps the programs that its hooks run. */
static const char dependencies_pattern[] = "(^|/)(node_modules|\\.?venv|vendor)/?$";

static const char lint_staged_pattern[] = "(^|/)(package\\.|\\.?lint-?staged)[^/]*$";

static const char *const hook_names[] = {"pre-merge-commit", "pre-commit", "prepare-commit-msg",
                                         "commit-msg", NULL};

typedef struct {
    const char *top;    /* of the trial checkout */
    char *hooks_folder; /* owned */
    GHashTable *lent;   /* the paths that were replaced or added for the hooks to run */
} Trial;

CvHookFiles *cv_merge_find_hooks(CvGit *git, const char *top)
{
    return cv_hook_files_find(git, top, hook_names);
}

static void make_link(CvGit *git, const char *target, const char *top, const char *path)
{
    g_autofree char *link = cv_files_make_room(git, top, path);

    if (!git->error && symlink(target, link) != 0)
        cv_fail_errno(&git->error, "create", link);
}

/* git finds these in the common folder, but hooks look for them in .git. If one is a link into the
 * user's files, it leads to the same place in the trial checkout. */
static void link_git_files(CvGit *git, const char *user_top, const char *top,
                           const char *git_folder)
{
    g_autofree char *common = cv_git_common_folder(user_top);

    for (const char *const *name = CV_WORDS("config", "hooks", "info"); *name; name++) {
        g_autofree char *real = cv_path_resolve(common, *name, NULL);
        const char *below = real ? cv_path_below(user_top, real) : NULL;
        g_autofree char *target = below && !g_str_has_prefix(below, ".git/")
                                      ? g_build_filename(top, below, NULL)
                                      : g_build_filename(common, *name, NULL);

        make_link(git, target, git_folder, *name);
    }
}

/* The trial checkout is a linked worktree that the repository has no record of, so a crash leaves
 * nothing there. It can therefore also be on the user's branch, whose name a hook may ask for. */
static void make_checkout(CvGit *git, const char *user_top, const Trial *trial,
                          const char *git_folder, const char *candidate)
{
    const char *top = trial->top;
    g_autofree char *common = cv_git_common_folder(user_top);
    g_autofree char *settings = g_build_filename(git_folder, "config.worktree", NULL);
    g_autofree char *head = cv_git_ask(git, user_top, CV_WORDS("symbolic-ref", "--quiet", "HEAD"));
    g_autofree char *head_text =
        head ? g_strconcat("ref: ", head, NULL) : cv_git_find_commit(git, user_top, "HEAD");

    cv_files_write(git, git_folder, "commondir", common);
    cv_files_write(git, git_folder, "HEAD", head_text);
    link_git_files(git, user_top, top, git_folder);
    cv_git_run(git, user_top, CV_WORDS("config", "--file", settings, "core.worktree", top));
    cv_git_run(git, user_top, CV_WORDS("config", "--file", settings, "core.bare", "false"));
    cv_worktree_link_filter_files(git, user_top, git_folder);
    cv_git_run(git, top, CV_WORDS("read-tree", candidate));
    cv_git_run(git, top, CV_WORDS("checkout-index", "--all", "--index"));
}

static void link_dependencies(CvGit *git, const char *user_top, const Trial *trial)
{
    g_autoptr(GPtrArray) ignored = cv_git_list(
        git, user_top,
        CV_WORDS("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"));

    for (guint i = 0; i < ignored->len; i++) {
        const char *entry = ignored->pdata[i];
        g_autofree char *path = g_strndup(entry, strlen(entry) - g_str_has_suffix(entry, "/"));

        if (!g_regex_match_simple(dependencies_pattern, entry, G_REGEX_RAW, 0) ||
            !cv_files_is_vacant(trial->top, path))
            continue;

        g_autofree char *target = g_build_filename(user_top, path, NULL);

        make_link(git, target, trial->top, path);
        g_hash_table_add(trial->lent, g_steal_pointer(&path));
    }
}

/* Returns an owned array of the borrowed paths that are in both sets. */
static GPtrArray *intersect(GHashTable *one, GHashTable *other)
{
    g_autoptr(GList) paths = g_hash_table_get_keys(one);
    GPtrArray *both = g_ptr_array_new();

    for (const GList *each = paths; each; each = each->next) {
        if (g_hash_table_contains(other, each->data))
            g_ptr_array_add(both, each->data);
    }
    return both;
}

static void append_output(const char *bytes, size_t length, void *text)
{
    g_string_append_len(text, bytes, (gssize)length);
}

/* The end of a hook's output usually says why it refused. */
static void refuse(CvGit *git, const char *name, const char *printed)
{
    g_autoptr(GString) text = g_string_new(NULL);
    CvOutputFilter *filter = cv_output_filter_new(append_output, text);

    cv_output_filter_feed(filter, printed, strlen(printed));
    cv_output_filter_finish(filter);

    const char *output = text->str;
    size_t length = text->len;
    bool is_cut = length > MAX_OUTPUT_BYTES;
    g_autofree char *end = g_utf8_make_valid(output + (is_cut ? length - MAX_OUTPUT_BYTES : 0), -1);

    cv_git_fail(git, "the repository's %s hook refused it%s%s%s\nIts branch is kept. %s", name,
                cv_text_is_blank(end) ? "." : ":\n", is_cut ? "[...]" : "", g_strchomp(end),
                g_str_has_suffix(name, "-msg") ? "Merge again with a message that the hook accepts."
                                               : "Tell the task what to mend; then merge again.");
}

/* Returns the owned name under which the hooks see the task's version of one of their own files. */
static char *name_proposal(const char *path)
{
    return g_strdelimit(g_strconcat("proposed-", path, NULL), "/", '-');
}

/* The hooks still check the task's versions of hook files, but under names that are never run. */
static void stage_proposals(CvGit *git, const Trial *trial, const char *candidate)
{
    g_autoptr(CvMergePlan) plan = cv_merge_plan_new(git, trial->top, "HEAD", candidate);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < plan->changes->len; i++) {
        const CvMergeChange *change = plan->changes->pdata[i];

        if (!g_hash_table_contains(trial->lent, change->path) ||
            !cv_merge_entry_is_file(change->new_entry))
            continue;

        char *name = name_proposal(change->path);

        g_ptr_array_add(names, name);
        g_ptr_array_add(entries, g_strconcat(change->new_entry, "\t", name, NULL));
    }
    if (names->len == 0)
        return;
    cv_git_feed(git, trial->top, entries, CV_WORDS("update-index", "-z", "--index-info"));
    /* This fails if the commit has a file of that name, which would otherwise go unchecked. */
    cv_git_feed(git, trial->top, names, CV_WORDS("checkout-index", "--index", "-z", "--stdin"));
    for (guint i = 0; i < names->len; i++)
        g_hash_table_add(trial->lent, g_strdup(names->pdata[i]));
}

/* Gives the index the entries of `commit` at the lent paths. */
static void reset_lent(CvGit *git, const Trial *trial, const char *commit)
{
    g_autoptr(GHashTable) differing = cv_merge_ask_staged(git, trial->top, commit);
    g_autoptr(GPtrArray) paths = intersect(trial->lent, differing);

    if (paths->len > 0)
        cv_git_feed(
            git, trial->top, paths,
            CV_WORDS("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", commit));
}

/* Tells git to leave the lent files alone, since many hooks stash or reset what is not staged.
 * lint-staged treats a skip-worktree file as absent, so its settings get assume-unchanged. */
static void hide_lent(CvGit *git, const Trial *trial)
{
    g_autoptr(GHashTable) tracked = cv_merge_ask_paths(git, trial->top, CV_WORDS("ls-files", "-z"));
    g_autoptr(GPtrArray) paths = intersect(trial->lent, tracked);
    g_autoptr(GPtrArray) skipped = g_ptr_array_new();

    for (guint i = 0; i < paths->len; i++) {
        if (!g_regex_match_simple(lint_staged_pattern, paths->pdata[i], G_REGEX_RAW, 0))
            g_ptr_array_add(skipped, paths->pdata[i]);
    }
    if (paths->len == 0)
        return;
    cv_git_feed(git, trial->top, paths,
                CV_WORDS("update-index", "--assume-unchanged", "-z", "--stdin"));
    cv_git_feed(git, trial->top, skipped,
                CV_WORDS("update-index", "--skip-worktree", "-z", "--stdin"));
}

static void install_hooks(CvGit *git, const CvHookFiles *hooks, Trial *trial, const char *candidate)
{
    g_autoptr(GHashTable) changed = cv_merge_ask_staged(git, trial->top, "HEAD");

    trial->hooks_folder = cv_hook_files_install(git, hooks, trial->top, changed, trial->lent);
    reset_lent(git, trial, "HEAD");
    hide_lent(git, trial);
    stage_proposals(git, trial, candidate);
}

static void run_hook(CvGit *git, const Trial *trial, const char *name, const char *message_file,
                     const char *source)
{
    g_autofree char *setting = g_strconcat("core.hooksPath=", trial->hooks_folder, NULL);
    g_autofree char *file = g_build_filename(trial->hooks_folder, name, NULL);

    if (git->error || access(file, X_OK) != 0)
        return;

    g_autofree char *output = cv_git_run_plain(
        git, trial->top, CV_WORDS("-c", setting, "hook", "run", name, "--", message_file, source));

    if (git->error)
        g_prefix_error(&git->error, "the repository's %s hook could not judge it: ", name);
    else if (git->exit_code != 0)
        refuse(git, name, output);
}

static char *judge(CvGit *git, const Trial *trial, const char *git_folder, const char *candidate)
{
    g_autofree char *message_file = g_build_filename(git_folder, "COMMIT_EDITMSG", NULL);
    g_autofree char *parent = g_strconcat(candidate, "^", NULL);
    g_autofree char *proposed =
        cv_git_ask(git, trial->top,
                   CV_WORDS("log", "-1", "--no-show-signature", "--format=%B", candidate, "--"));
    g_autoptr(GHashTable) staged = cv_merge_ask_staged(git, trial->top, "HEAD");
    g_autofree char *message = NULL;

    cv_files_write(git, git_folder, "COMMIT_EDITMSG", proposed);
    /* With nothing staged, a hook that stashes and pops would take the user's stash. */
    if (g_hash_table_size(staged) > 0) {
        run_hook(git, trial, "pre-merge-commit", NULL, NULL);
        run_hook(git, trial, "pre-commit", NULL, NULL);
    }
    run_hook(git, trial, "prepare-commit-msg", message_file, "message");
    run_hook(git, trial, "commit-msg", message_file, NULL);
    reset_lent(git, trial, candidate);

    g_autofree char *tree = cv_git_ask(git, trial->top, CV_WORDS("write-tree"));

    if (!git->error)
        g_file_get_contents(message_file, &message, NULL, &git->error);
    return cv_merge_make_commit(git, trial->top, tree, message, parent, NULL);
}

char *cv_merge_run_hooks(CvGit *git, const CvHookFiles *hooks, const char *top,
                         const char *candidate, const char *scratch)
{
    g_autofree char *name = g_path_get_basename(top);
    g_autofree char *checkout = g_build_filename(scratch, name, NULL);
    g_autofree char *git_folder = g_build_filename(checkout, ".git", NULL);
    g_autoptr(GHashTable) lent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Trial trial = {.top = checkout, .lent = lent};
    CvGit tidying = {0};

    cv_git_erase(git, scratch);
    make_checkout(git, top, &trial, git_folder, candidate);
    install_hooks(git, hooks, &trial, candidate);
    link_dependencies(git, top, &trial);

    char *commit = judge(git, &trial, git_folder, candidate);

    cv_git_erase(&tidying, scratch);
    g_clear_error(&tidying.error);
    g_free(trial.hooks_folder);
    return commit;
}
