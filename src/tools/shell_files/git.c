/* Asks git which files a diff, a log or a show would print. */
#include <string.h>

#include "base/names.h"
#include "base/path.h"
#include "git/git.h"
#include "tools/shell_files/finder.h"

enum {
    MAX_REVISIONS = 100 /* each costs a process */
};

/* The options that would change how git prints the list of names, or that it refuses with one. */
static const char form_option[] =
    "^(-s|--(format|pretty|oneline|graph|line-prefix|relative|name-(only|status)|no-patch|"
    "check|quiet|(no-)?color)(=.*)?)$";

/* These errors mean that the command itself would fail too, and so would show nothing. */
static const char own_failure[] = "unknown revision|bad revision|bad object|no merge base|"
                                  "not have any commits|invalid object name";

bool cv_finder_is_in_bare_repository(const CvFinder *finder)
{
    g_autofree char *holder =
        cv_path_find_above(finder->cwd, "HEAD", G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_SYMLINK);
    g_autofree char *checkout = cv_path_checkout(finder->cwd);

    /* In each folder, git looks for .git first. */
    return holder && !(checkout && cv_path_below(holder, checkout));
}

static void add_stored_path(CvFinder *finder, const char *base, const char *name, CvUse use)
{
    g_autofree char *joined = g_build_filename(base, name, NULL);
    g_autofree char *path = cv_path_absolute("/", joined);

    cv_finder_add(finder, path, path, use);
}

static bool is_revision_and_path(const char *word)
{
    return word[0] != '-' && strchr(word, ':') && !g_regex_match_simple("^:[!^(/]", word, 0, 0);
}

static void add_revision(CvFinder *finder, CvGit *git, const char *top, const char *word)
{
    g_autofree char *as_file = g_strconcat(word, "^{blob}", NULL);

    if (is_revision_and_path(word)) {
        /* Any colon could be the one after which the path starts. */
        for (const char *colon = strchr(word, ':'); colon; colon = strchr(colon + 1, ':')) {
            bool is_relative = g_str_has_prefix(colon, ":./") || g_str_has_prefix(colon, ":../");

            add_stored_path(finder, is_relative ? finder->cwd : top, colon + 1, CV_USE_READ);
        }
    } else if (cv_git_confirms(
                   git, top,
                   CV_WORDS("rev-parse", "--quiet", "--verify", "--end-of-options", as_file))) {
        finder->files->is_foreseen = false; /* a hash could name any file */
    }
}

/* Returns the command, changed to print only names, or NULL if it names files and no commit. */
static GStrv make_listing(const CvFinder *finder, const CvReading *reading, const GPtrArray *words)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    bool is_show = strcmp(words->pdata[1], "show") == 0;
    bool is_past_dashes = false;
    guint files = 0;

    g_strv_builder_add_many(builder, "--no-literal-pathspecs", "-C", finder->cwd, words->pdata[1],
                            "--name-status", "-z", "--no-relative", "--format=", NULL);
    for (guint i = 2; i < words->len; i++) {
        const char *word = words->pdata[i];
        bool is_value = g_regex_match_simple("^(-[GIS]|--(grep|author|since|until))$",
                                             words->pdata[i - 1], G_REGEX_RAW, 0);

        is_past_dashes |= !is_value && strcmp(word, "--") == 0;
        if (is_show && !is_value && !is_past_dashes && is_revision_and_path(word))
            files++;
        else if (is_value || is_past_dashes ||
                 !g_regex_match_simple(form_option, word, G_REGEX_RAW | G_REGEX_DOTALL, 0))
            g_strv_builder_add(builder, word);
    }
    return files > 0 && files == reading->revisions ? NULL : g_strv_builder_end(builder);
}

/* git diff compares any two paths if it is told to, or if one of them is not in the checkout. */
static bool compares_paths(const CvFinder *finder, const CvReading *reading, const GPtrArray *words,
                           const char *top)
{
    bool is_outside = !top;

    for (guint i = 0; i < reading->paths->len && !is_outside; i++) {
        g_autofree char *path = cv_path_absolute(finder->cwd, reading->paths->pdata[i]);

        is_outside = !cv_path_below(top, path);
    }
    return strcmp(words->pdata[1], "diff") == 0 &&
           (is_outside || cv_names_contain(words, "--no-index"));
}

static void add_compared_trees(CvFinder *finder, const CvReading *reading)
{
    for (guint i = 0; i < reading->paths->len; i++) {
        g_autofree char *path = cv_path_resolve(finder->cwd, reading->paths->pdata[i], NULL);

        if (path)
            cv_finder_add_tree(finder, reading, path);
    }
}

/* Each status is followed by a name, or by two for a rename or a copy. The text of a tag or a note
 * may stand before it. */
static void add_changed_paths(CvFinder *finder, const char *top, const GPtrArray *items)
{
    g_autoptr(GRegex) status = g_regex_new("(^|\\n)[ABCDMRTUX]+\\d*$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) pair = g_regex_new("[RC]\\d+$", G_REGEX_RAW, 0, NULL);
    guint names_due = 0;

    for (guint i = 0; i < items->len && cv_finder_step(finder); i++) {
        const char *item = items->pdata[i];

        if (names_due == 0 && g_regex_match(status, item, 0, NULL)) {
            names_due = g_regex_match(pair, item, 0, NULL) ? 2 : 1;
        } else if (*item) {
            add_stored_path(finder, top, item, CV_USE_FOUND);
            names_due -= names_due > 0;
        }
    }
}

void cv_finder_add_patches(CvFinder *finder, const CvReading *reading, const GPtrArray *words)
{
    g_autofree char *top = cv_path_checkout(finder->cwd);
    CvGit git = {.is_cancelled = finder->is_cancelled};

    if (compares_paths(finder, reading, words, top)) {
        add_compared_trees(finder, reading);
        return;
    }
    /* No call is approved yet, so git is not run in a repository outside the project. */
    if (!top || finder->strictest != CV_VERDICT_ALLOW)
        return;
    for (guint i = 0; i < MIN(reading->revisions, MAX_REVISIONS); i++)
        add_revision(finder, &git, top, reading->paths->pdata[i]);

    g_auto(GStrv) listing = make_listing(finder, reading, words);
    g_autoptr(GPtrArray) names =
        listing ? cv_git_list(&git, top, (const char *const *)listing) : g_ptr_array_new();
    g_autoptr(GError) error = git.error;

    add_changed_paths(finder, top, names);
    if (reading->revisions > MAX_REVISIONS ||
        (error && !g_regex_match_simple(own_failure, error->message, G_REGEX_RAW, 0)))
        finder->files->is_foreseen = false;
}
