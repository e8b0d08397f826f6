#include "git/bundle.h"

#include <glib/gstdio.h>
#include <unistd.h>

#include "git/commit.h"
#include "git/folder.h"
#include "git/merge.h"

/* Two lists of this length stay within MAX_KNOWN_COMMITS. */
#define ONLY_RECENT "--max-count=200"

enum {
    MAX_KNOWN_COMMITS = 512,
    MAX_BUNDLE_BYTES = 256 * 1024 * 1024,
};

/* The path of a file that is deleted when the variable goes out of scope, or NULL. */
typedef char *TemporaryFile;

static void remove_temporary(TemporaryFile path)
{
    g_unlink(path);
    g_free(path);
}

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(TemporaryFile, remove_temporary, NULL)

static TemporaryFile new_temporary(CvGit *git)
{
    char *path = NULL;
    int descriptor = git->error ? -1 : g_file_open_tmp("covey-XXXXXX.bundle", &path, &git->error);

    if (descriptor >= 0)
        close(descriptor);
    return path;
}

static bool is_commit_id(const char *text)
{
    return text && g_regex_match_simple("^([0-9a-f]{40}|[0-9a-f]{64})\\z", text, G_REGEX_RAW, 0);
}

static void add_commits(CvGit *git, const char *top, json_t *list, const char *const *words)
{
    g_autofree char *text = cv_git_ask(git, top, words);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);

    for (char **line = lines; *line; line++)
        json_array_append_new(list, cv_json_text(*line));
}

/* The history of HEAD is listed separately, because busy branches could crowd it out. */
json_t *cv_bundle_list_commits(CvGit *git, const char *repository)
{
    json_t *commits = json_array();

    add_commits(git, repository, commits, CV_WORDS("rev-list", ONLY_RECENT, "--all", "--"));
    add_commits(
        git, repository, commits,
        CV_WORDS("rev-list", ONLY_RECENT, "--first-parent", "--ignore-missing", "HEAD", "--"));
    return commits;
}

/* Returns the owned words of a command: `start`, and then each of `commits`. */
static GStrv with_commits(const char *const *start, const json_t *commits)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_addv(words, (const char **)start);
    for (size_t i = 0; i < MIN(json_array_size(commits), MAX_KNOWN_COMMITS); i++) {
        const char *commit = json_string_value(json_array_get(commits, i));

        if (is_commit_id(commit))
            g_strv_builder_add(words, commit);
    }
    g_strv_builder_add(words, "--");
    return g_strv_builder_end(words);
}

static json_t *find_shared(CvGit *git, const char *top, const json_t *known)
{
    g_auto(GStrv) words =
        with_commits(CV_WORDS("rev-list", "--no-walk", "--ignore-missing"), known);
    json_t *shared = json_array();

    if (json_array_size(known) > 0)
        add_commits(git, top, shared, (const char *const *)words);
    if (json_array_size(shared) == 0)
        cv_git_fail(git, "the worker's repository shares no recent commit with the session's; run "
                         "the worker in a clone of it");
    return shared;
}

static bool has_more(CvGit *git, const char *top, const char *tip, const json_t *shared)
{
    g_auto(GStrv) words = with_commits(CV_WORDS("rev-list", "--max-count=1", tip, "--not"), shared);
    g_autofree char *commit = cv_git_ask(git, top, (const char *const *)words);

    return commit && *commit;
}

static char *read_as_base64(CvGit *git, const char *path)
{
    g_autoptr(GMappedFile) file = git->error ? NULL : g_mapped_file_new(path, FALSE, &git->error);

    if (file && g_mapped_file_get_length(file) > MAX_BUNDLE_BYTES)
        cv_git_fail(git, "the commits to send take more than %d MiB", MAX_BUNDLE_BYTES >> 20);
    if (git->error)
        return NULL;
    return g_base64_encode((const guchar *)g_mapped_file_get_contents(file),
                           g_mapped_file_get_length(file));
}

static char *make_bundle(CvGit *git, const CvWorktree *worktree, const json_t *shared)
{
    g_auto(TemporaryFile) path = new_temporary(git);
    g_autofree char *reference = cv_git_branch_reference(worktree->branch);

    if (!path)
        return NULL;

    g_auto(GStrv) words =
        with_commits(CV_WORDS("bundle", "create", "--quiet", path, reference, "--not"), shared);

    cv_git_run(git, worktree->repository, (const char *const *)words);
    return read_as_base64(git, path);
}

json_t *cv_bundle_pack(CvGit *git, const CvWorktree *worktree, const json_t *known)
{
    g_auto(CvWorktreeLock) lock = cv_worktree_lock(git, worktree);
    const char *top = worktree->repository;
    json_t *parcel = json_object();

    cv_worktree_commit(git, worktree);

    g_autofree char *tip = cv_git_find_branch(git, top, worktree->branch);

    if (!tip)
        return parcel;

    g_autoptr(json_t) shared = find_shared(git, top, known);
    g_autofree char *bundle =
        has_more(git, top, tip, shared) ? make_bundle(git, worktree, shared) : NULL;
    g_autoptr(GPtrArray) others = cv_merge_list_taken_in(git, worktree, tip);
    json_t *list = json_array();

    for (guint i = 0; i < others->len; i++)
        json_array_append_new(list, cv_json_text(others->pdata[i]));
    json_object_set_new(parcel, "others", list);
    cv_json_set_text(parcel, "tip", tip);
    cv_json_set_text(parcel, "bundle", bundle);
    return parcel;
}

static void unbundle(CvGit *git, const char *repository, const char *base64)
{
    size_t length = 0;
    g_autofree char *bytes = (char *)g_base64_decode(base64, &length);
    g_auto(TemporaryFile) path = new_temporary(git);

    if (path && g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE,
                                         S_IRUSR | S_IWUSR, &git->error))
        cv_git_run(git, repository, CV_WORDS("bundle", "unbundle", path));
}

const char *cv_bundle_unpack(CvGit *git, const char *repository, const json_t *parcel)
{
    const char *tip = cv_json_get_text(parcel, "tip");
    const char *bundle = cv_json_get_text(parcel, "bundle");

    if (!tip)
        return NULL;
    if (bundle)
        unbundle(git, repository, bundle);

    g_autofree char *found = cv_git_find_commit(git, repository, is_commit_id(tip) ? tip : NULL);

    if (!found)
        cv_git_fail(git, "a bundle lacks the commit that it was to bring");
    return found ? tip : NULL;
}

static void set_aside(const CvWorktree *worktree, const char *tip, GError **cause)
{
    CvGit git = {0};
    g_autofree char *branch = g_strdup_printf("%s-%.8s", worktree->branch, tip);

    if (cv_git_run(&git, worktree->repository, CV_WORDS("branch", "--force", branch, tip)))
        g_prefix_error(cause, "it is on the branch %s, as it cannot join %s: ", branch,
                       worktree->branch);
    g_clear_error(&git.error);
}

/* Returns an owned array of borrowed IDs. */
static GPtrArray *read_others(const json_t *parcel)
{
    const json_t *list = json_object_get(parcel, "others");
    GPtrArray *commits = g_ptr_array_new();

    for (size_t i = 0; i < MIN(json_array_size(list), MAX_KNOWN_COMMITS); i++) {
        const char *commit = json_string_value(json_array_get(list, i));

        if (is_commit_id(commit))
            g_ptr_array_add(commits, (char *)commit);
    }
    return commits;
}

void cv_bundle_merge(CvGit *git, const CvWorktree *worktree, const json_t *parcel)
{
    g_auto(CvWorktreeLock) lock = cv_worktree_lock(git, worktree);
    const char *tip = cv_bundle_unpack(git, worktree->repository, parcel);

    if (!tip || cv_git_contains(git, worktree->path, "HEAD", tip))
        return;

    g_autoptr(GPtrArray) others = read_others(parcel);

    cv_worktree_commit(git, worktree);
    cv_git_merge(git, worktree->path, tip, others, worktree->title);
    if (git->error)
        set_aside(worktree, tip, &git->error);
}
