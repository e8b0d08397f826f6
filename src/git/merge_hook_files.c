#include "git/merge_hook_files.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"
#include "git/git_folder.h"
#include "git/merge_files.h"
#include "git/merge_plan.h"
#include "git/merge_reflog.h"

/* The files from which hook managers take their commands. lint-staged reads those of any folder. */
static const char settings_pattern[] =
    "^(\\.pre-commit-config\\.ya?ml|prek\\.toml|(\\.|\\.config/)?lefthook(-local)?\\.\\w+|"
    "\\.lefthook(-local)?/.*|\\.overcommit\\.yml|\\.git-hooks/.*)$|"
    "(^|/"
    ")(\\.(husky|lintstaged|commitlint)rc[.\\w]*|(husky|lint-staged|commitlint)\\.config\\.\\w+)$";

/* A hook that names one of these programs may also take its commands from a package's file. */
static const char package_programs_pattern[] = "npm|npx|yarn|bunx?\\b|husky|lint-staged|commitlint";
static const char package_pattern[] = "(^|/)package\\.(json|ya?ml)$";

/* The only group captures a path that a hook runs or gives to an interpreter. An expansion before
 * the path is taken to stand for the top of the checkout. */
static const char command_pattern[] =
    "(?:(?:^|[;&|({!]|\\b(?:exec|if|then|else|do|entry:|run:)\\s)\\s*(?:\\w+=\\S*\\s+)*(?=[^\\s(]*["
    "/(])|"
    "(?:\\b(?:(?:ba|da|z)?sh|source|python[\\d.]*|node|ruby|perl|php)|(?<![^\\s;])\\.)"
    "[ \\t]+(?:-\\w+[ \\t]+)*)"
    "[\"']?(?:(?:\\$\\([^)]*\\)|\\$\\{?\\w+\\}?)\"?/)?([\\w.][\\w./+@-]*)";

struct CvHookFiles {
    const char *top;
    const char *const *names;
    char *folder;
    char *before;       /* the commit at which the user last left HEAD, if merges have moved it */
    GHashTable *merged; /* the paths that those merges changed, or NULL */
};

typedef struct {
    CvGit *git;
    const CvHookFiles *hooks;
    const char *trial;
    GHashTable *changed; /* the paths that the task has changed */
    GHashTable *paths;   /* those that have been installed */
} Installation;

/* Returns the owned, resolved folder. covey's own setting is the last of the values. */
static char *find_folder(CvGit *git, const char *top)
{
    g_autoptr(GPtrArray) values = cv_git_list(
        git, top, CV_WORDS("config", "-z", "--type=path", "--get-all", "core.hooksPath"));
    g_autofree char *common = cv_git_common_folder(top);

    return values->len > 1 ? cv_path_resolve(top, values->pdata[values->len - 2], NULL)
                           : cv_path_resolve(common, "hooks", NULL);
}

/* Returns the owned commit that HEAD had before the latest run of merges, or NULL. */
static char *find_commit_before_merges(CvGit *git, const char *top)
{
    g_autoptr(GArray) reflog = cv_reflog_read(git, top, "HEAD");
    char *before = NULL;

    for (guint i = 0; i < reflog->len; i++) {
        const CvReflogEntry *entry = &g_array_index(reflog, CvReflogEntry, i);
        bool is_oldest = i + 1 == reflog->len;

        if (cv_merge_reflog_is_merge(entry)) {
            g_free(before);
            before = is_oldest ? g_strconcat(entry->commit, "^", NULL) : g_strdup(entry[1].commit);
        } else if (is_oldest || strcmp(entry->commit, entry[1].commit) != 0) {
            break;
        }
    }
    return before;
}

/* Returns `full` relative to the top of the checkout, or NULL if no task could have written it. */
static const char *in_tree(const char *top, const char *full)
{
    const char *path = full ? cv_path_below(top, full) : NULL;

    return path && strcmp(path, ".git") != 0 && !g_str_has_prefix(path, ".git/") ? path : NULL;
}

static bool is_merged(const CvHookFiles *hooks, const char *path)
{
    return path && hooks->merged && g_hash_table_contains(hooks->merged, path);
}

CvHookFiles *cv_hook_files_find(CvGit *git, const char *top, const char *const *names)
{
    g_autoptr(CvHookFiles) hooks = g_new0(CvHookFiles, 1);
    bool has_any = false;

    hooks->top = top;
    hooks->names = names;
    hooks->folder = find_folder(git, top);
    hooks->before = hooks->folder ? find_commit_before_merges(git, top) : NULL;
    hooks->merged = hooks->before ? cv_merge_ask_changed(git, top, hooks->before, "HEAD") : NULL;
    for (const char *const *name = names; hooks->folder && *name; name++) {
        g_autofree char *file = g_build_filename(hooks->folder, *name, NULL);
        g_autofree char *target = cv_path_resolve("/", file, NULL);

        has_any |= access(file, X_OK) == 0 || is_merged(hooks, in_tree(top, file)) ||
                   is_merged(hooks, in_tree(top, target));
    }
    return has_any && !git->error ? g_steal_pointer(&hooks) : NULL;
}

static void copy_file(CvGit *git, const char *source, const char *target)
{
    g_autofree char *link = g_file_read_link(source, NULL);
    g_autofree char *bytes = NULL;
    size_t length = 0;

    if (git->error)
        return;
    if (link && symlink(link, target) != 0)
        cv_fail_errno(&git->error, "create", target);
    if (!link && g_file_get_contents(source, &bytes, &length, &git->error))
        g_file_set_contents_full(target, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE,
                                 access(source, X_OK) == 0 ? ACCESSPERMS : DEFFILEMODE,
                                 &git->error);
}

static void copy_from_before_merges(const Installation *installation, const char *path)
{
    CvGit *git = installation->git;
    g_autofree char *folder = cv_git_folder(installation->trial);
    g_autofree char *index_file = g_build_filename(folder, "covey-index", NULL);

    git->index_file = index_file;
    cv_git_run(git, installation->trial, CV_WORDS("read-tree", installation->hooks->before));
    /* git exits with 1 if the file did not exist. */
    cv_git_confirms(git, installation->trial, CV_WORDS("checkout-index", "--quiet", "--", path));
    git->index_file = NULL;
}

static void replace_file(const Installation *installation, const char *path)
{
    CvGit *git = installation->git;
    g_autofree char *blocker = cv_files_find_blocker(installation->trial, path);
    g_autofree char *old = g_build_filename(installation->trial, blocker ? blocker : path, NULL);
    g_autofree char *source = g_build_filename(installation->hooks->top, path, NULL);

    if (blocker)
        g_hash_table_add(installation->paths, g_strdup(blocker));
    if (unlink(old) != 0)
        cv_git_erase(git, old);
    if (is_merged(installation->hooks, path)) {
        copy_from_before_merges(installation, path);
    } else if (cv_files_has(installation->hooks->top, path)) {
        g_autofree char *target = cv_files_make_room(git, installation->trial, path);

        copy_file(git, source, target);
    }
}

static void install(const Installation *installation, const char *path);

static void install_matching_keys(const Installation *installation, GHashTable *set,
                                  const GRegex *regex)
{
    g_autoptr(GList) paths = set ? g_hash_table_get_keys(set) : NULL;

    for (const GList *each = paths; each; each = each->next) {
        if (g_regex_match(regex, each->data, 0, NULL))
            install(installation, each->data);
    }
}

/* Among files that no task changed, only top-level files can be untracked or name a script. */
static void install_matching(const Installation *installation, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GDir) entries = g_dir_open(installation->hooks->top, 0, NULL);

    install_matching_keys(installation, installation->changed, regex);
    install_matching_keys(installation, installation->hooks->merged, regex);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (g_regex_match(regex, name, 0, NULL))
            install(installation, name);
    }
}

/* Installs what the script or the settings in `file` use. */
static void install_used(const Installation *installation, const char *file)
{
    g_autoptr(GRegex) commands =
        g_regex_new(command_pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *text = NULL;

    if (!g_file_get_contents(file, &text, NULL, NULL))
        return;
    for (g_regex_match(commands, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 1);
        g_autofree char *full = g_canonicalize_filename(word, installation->trial);
        const char *path = in_tree(installation->trial, full);

        if (path && !strstr(path, "node_modules/") && !strstr(path, "venv/") &&
            (cv_files_has(installation->trial, path) ||
             cv_files_has(installation->hooks->top, path) || is_merged(installation->hooks, path)))
            install(installation, path);
    }
    if (g_regex_match_simple(package_programs_pattern, text, G_REGEX_RAW, 0))
        install_matching(installation, package_pattern);
}

static void install(const Installation *installation, const char *path)
{
    g_autofree char *file = g_build_filename(installation->trial, path, NULL);

    if (installation->git->error || g_hash_table_contains(installation->paths, path))
        return;
    g_hash_table_add(installation->paths, g_strdup(path));
    replace_file(installation, path);

    g_autofree char *link = g_file_read_link(file, NULL);
    g_autofree char *above = g_path_get_dirname(file);
    g_autofree char *target = link ? g_canonicalize_filename(link, above) : NULL;
    const char *target_path = in_tree(installation->trial, target);

    if (target_path && !g_file_test(target, G_FILE_TEST_IS_DIR))
        install(installation, target_path);
    else if (!g_str_has_suffix(path, ".json"))
        install_used(installation, file);
}

/* husky's hooks are in a folder named _, and run the files of the folder above it. */
static void install_folder(const Installation *installation, const char *folder)
{
    g_autofree char *root =
        g_str_has_suffix(folder, "/_") ? g_path_get_dirname(folder) : g_strdup(folder);
    g_autofree char *prefix = g_strconcat(root, "/", NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GList) merged =
        installation->hooks->merged ? g_hash_table_get_keys(installation->hooks->merged) : NULL;

    cv_files_list(installation->trial, root, paths);
    cv_files_list(installation->hooks->top, root, paths);
    for (const GList *each = merged; each; each = each->next) {
        if (g_str_has_prefix(each->data, prefix))
            g_ptr_array_add(paths, g_strdup(each->data));
    }
    for (guint i = 0; i < paths->len; i++)
        install(installation, paths->pdata[i]);
}

/* A hook outside the tree runs where it is, and so does the file that it is a link to. */
static void check_outside_hook(const Installation *installation, const char *name)
{
    const CvHookFiles *hooks = installation->hooks;
    g_autofree char *target = cv_path_resolve(hooks->folder, name, NULL);

    if (is_merged(hooks, in_tree(hooks->top, target)))
        cv_git_fail(installation->git,
                    "the %s hook is %s, which an earlier merge changed. The user must read it, and "
                    "make a commit with it; then merge again.",
                    name, target);
    else if (target && access(target, X_OK) == 0)
        install_used(installation, target);
}

char *cv_hook_files_install(CvGit *git, const CvHookFiles *hooks, const char *trial,
                            GHashTable *changed, GHashTable *paths)
{
    Installation installation = {git, hooks, trial, changed, paths};
    const char *folder = in_tree(hooks->top, hooks->folder);
    bool is_top = strcmp(hooks->folder, hooks->top) == 0;

    if (folder && !is_top)
        install_folder(&installation, folder);
    for (const char *const *name = hooks->names; *name; name++) {
        if (is_top)
            install(&installation, *name);
        else if (!folder)
            check_outside_hook(&installation, *name);
    }
    install_matching(&installation, settings_pattern);
    if (is_top)
        return g_strdup(trial);
    return folder ? g_build_filename(trial, folder, NULL) : g_strdup(hooks->folder);
}

void cv_hook_files_free(CvHookFiles *hooks)
{
    g_free(hooks->folder);
    g_free(hooks->before);
    if (hooks->merged)
        g_hash_table_unref(hooks->merged);
    g_free(hooks);
}
