#include "tools/worktree/merge_hooks.h"

#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "tools/worktree/git_folder.h"
#include "tools/worktree/location.h"
#include "tools/worktree/merge_files.h"
#include "tools/worktree/merge_plan.h"
#include "tools/worktree/merge_tree.h"

enum {
    MAX_OUTPUT_BYTES = 4000
};

/* The ignored folders in which a project keeps the programs that its hooks run. */
static const char dependencies_pattern[] = "(^|/)(node_modules|\\.?venv|vendor)/?$";

static const char *const hook_names[] = {"pre-merge-commit", "pre-commit", "prepare-commit-msg",
                                         "commit-msg", NULL};

typedef struct {
    const CvHookFiles *hooks;
    const char *top;      /* of the trial checkout */
    GHashTable *borrowed; /* the paths at which it has the user's files in place of the commit's */
} Trial;

CvHookFiles *cv_merge_find_hooks(CvGit *git, const char *top)
{
    return cv_hook_files_find(git, top, hook_names);
}

/* It is a linked worktree that the repository has no record of, so a crash leaves nothing there.
 * That also lets it be on the user's branch, whose name a hook may ask for. */
static void make_checkout(CvGit *git, const char *user_top, const char *top, const char *git_folder,
                          const char *candidate)
{
    g_autofree char *common = cv_git_common_folder(user_top);
    g_autofree char *link = g_strconcat("gitdir: ", git_folder, "\n", NULL);
    g_autofree char *settings = g_build_filename(git_folder, "config.worktree", NULL);
    g_autofree char *head = cv_git_ask(git, user_top, CV_WORDS("symbolic-ref", "--quiet", "HEAD"));
    g_autofree char *head_text =
        head ? g_strconcat("ref: ", head, NULL) : cv_git_find_commit(git, user_top, "HEAD");

    cv_files_write(git, git_folder, "commondir", common);
    cv_files_write(git, git_folder, "HEAD", head_text);
    cv_files_write(git, top, ".git", link);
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
        g_autofree char *link = cv_files_make_room(git, trial->top, path);

        if (!git->error && symlink(target, link) != 0)
            cv_fail_errno(&git->error, "create", link);
        g_hash_table_add(trial->borrowed, g_steal_pointer(&path));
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

/* The end of the output usually has the verdict. */
static void refuse(CvGit *git, const char *name, const char *output)
{
    size_t length = strlen(output);
    bool is_cut = length > MAX_OUTPUT_BYTES;
    g_autofree char *end = g_utf8_make_valid(output + (is_cut ? length - MAX_OUTPUT_BYTES : 0), -1);

    cv_git_fail(git, "the repository's %s hook refused it%s%s%s\nIts branch is kept. %s", name,
                cv_text_is_blank(end) ? "." : ":\n", is_cut ? "[...]" : "", g_strchomp(end),
                g_str_has_suffix(name, "-msg") ? "Merge again with a message that the hook accepts."
                                               : "Tell the task what to mend; then merge again.");
}

/* The hook's files are put in place each time, as the hook before may have reset them. git is told
 * to overlook them, so that the index keeps the task's version for the hook to judge. */
static void run_hook(CvGit *git, const Trial *trial, const char *name, const char *message_file,
                     const char *source)
{
    g_autofree char *folder = cv_hook_files_install(git, trial->hooks, trial->top, trial->borrowed);
    g_autofree char *setting = g_strconcat("core.hooksPath=", folder, NULL);
    g_autofree char *file = g_build_filename(folder, name, NULL);

    if (access(file, X_OK) != 0)
        return;

    g_autoptr(GHashTable) tracked = cv_merge_ask_paths(git, trial->top, CV_WORDS("ls-files", "-z"));
    g_autoptr(GPtrArray) hidden = intersect(trial->borrowed, tracked);

    cv_git_feed(git, trial->top, hidden,
                CV_WORDS("update-index", "--assume-unchanged", "-z", "--stdin"));

    g_autofree char *output = cv_git_run_plain(
        git, trial->top, CV_WORDS("-c", setting, "hook", "run", name, "--", message_file, source));

    if (git->error)
        g_prefix_error(&git->error, "the repository's %s hook could not judge it: ", name);
    else if (git->exit_code != 0)
        refuse(git, name, output);
}

/* Returns the owned tree that the hooks have left staged, without the files lent to them. */
static char *read_staged_tree(CvGit *git, const Trial *trial, const char *candidate)
{
    g_autoptr(GHashTable) changed = cv_merge_ask_staged(git, trial->top, candidate);
    g_autoptr(GPtrArray) paths = intersect(trial->borrowed, changed);

    if (paths->len > 0)
        cv_git_feed(git, trial->top, paths,
                    CV_WORDS("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul",
                             candidate));
    return cv_git_ask(git, trial->top, CV_WORDS("write-tree"));
}

static char *judge(CvGit *git, const Trial *trial, const char *git_folder, const char *candidate)
{
    g_autofree char *message_file = g_build_filename(git_folder, "COMMIT_EDITMSG", NULL);
    g_autofree char *parent = g_strconcat(candidate, "^", NULL);
    g_autofree char *proposed =
        cv_git_ask(git, trial->top,
                   CV_WORDS("log", "-1", "--no-show-signature", "--format=%B", candidate, "--"));
    g_autofree char *message = NULL;

    cv_files_write(git, git_folder, "COMMIT_EDITMSG", proposed);
    run_hook(git, trial, "pre-merge-commit", NULL, NULL);
    run_hook(git, trial, "pre-commit", NULL, NULL);
    run_hook(git, trial, "prepare-commit-msg", message_file, "message");
    run_hook(git, trial, "commit-msg", message_file, NULL);

    g_autofree char *tree = read_staged_tree(git, trial, candidate);

    if (!git->error)
        g_file_get_contents(message_file, &message, NULL, &git->error);
    return cv_merge_make_commit(git, trial->top, tree, message, parent, NULL);
}

char *cv_merge_run_hooks(CvGit *git, const CvHookFiles *hooks, const char *top,
                         const char *candidate, const char *scratch)
{
    g_autofree char *name = g_path_get_basename(top);
    g_autofree char *trial_top = g_build_filename(scratch, "files", name, NULL);
    g_autofree char *git_folder = g_build_filename(scratch, "git", NULL);
    g_autoptr(GHashTable) borrowed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Trial trial = {hooks, trial_top, borrowed};
    CvGit tidying = {0};

    cv_git_erase(git, scratch);
    make_checkout(git, top, trial_top, git_folder, candidate);
    link_dependencies(git, top, &trial);

    char *commit = judge(git, &trial, git_folder, candidate);

    cv_git_erase(&tidying, scratch);
    g_clear_error(&tidying.error);
    return commit;
}
