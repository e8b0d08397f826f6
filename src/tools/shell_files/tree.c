/* Goes through a tree as grep -r, rg or diff would. */
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "tools/filesystem/ignore.h"
#include "tools/shell_files/finder.h"

enum {
    MAX_IGNORE_FILE_BYTES = 1024 * 1024
};

typedef struct {
    CvFinder *finder;
    const CvReading *reading;
    GHashTable *seen;       /* the folders that links have led to */
    const CvIgnore *hidden; /* the outermost set, as a "!" line can include a hidden file */
    bool skips;             /* some files are hidden or ignored */
    bool is_in_checkout;    /* rg reads .gitignore only there */
} Walk;

static bool has(const char *folder, const char *name, GFileTest test)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_file_test(path, test);
}

/* The last matching filter decides. If none matches, the first filter sets the default. */
static bool is_filtered_out(const CvReading *reading, const char *name, bool is_folder)
{
    bool is_out = false;
    bool is_first = true;

    for (guint i = 0; i < reading->filters->len; i++) {
        const CvNameFilter *filter = &g_array_index(reading->filters, CvNameFilter, i);
        bool applies = is_folder ? filter->is_for_folders : filter->is_for_files;

        if (fnmatch(filter->pattern, name, 0) == 0 && (applies || filter->includes))
            is_out = !filter->includes;
        else if (applies && is_first)
            is_out = filter->includes;
        is_first &= !applies;
    }
    return is_out;
}

static CvIgnore *load_ignore(Walk *walk, const char *folder, const CvIgnore *outer)
{
    g_autofree char *path = g_build_filename(folder, ".gitignore", NULL);
    g_autoptr(GString) lines =
        walk->skips && walk->is_in_checkout && g_file_test(path, G_FILE_TEST_IS_REGULAR)
            ? cv_file_read(path, MAX_IGNORE_FILE_BYTES, NULL)
            : NULL;

    /* These files can both add to .gitignore and undo it, so no file is assumed to be skipped. */
    walk->skips = walk->skips && !has(folder, ".ignore", G_FILE_TEST_EXISTS) &&
                  !has(folder, ".rgignore", G_FILE_TEST_EXISTS);
    if (walk->skips && has(folder, ".git", G_FILE_TEST_EXISTS))
        outer = walk->hidden;
    return cv_ignore_new(outer, folder, lines ? lines->str : "");
}

static void walk_folder(Walk *walk, const char *folder, const CvIgnore *outer);

static void walk_entry(Walk *walk, const char *folder, const char *name, const CvIgnore *ignore)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;

    if (lstat(path, &status) != 0)
        return;

    bool is_link = S_ISLNK(status.st_mode);
    g_autofree char *target =
        is_link && walk->reading->follows_links ? cv_path_resolve("/", path, NULL) : NULL;
    bool is_folder = target ? g_file_test(target, G_FILE_TEST_IS_DIR) : S_ISDIR(status.st_mode);

    if ((is_link && !target) || is_filtered_out(walk->reading, name, is_folder) ||
        (walk->skips && cv_ignore_matches(ignore, path, is_folder)))
        return;
    if (!is_folder) {
        cv_finder_add(walk->finder, path, target ? target : path, CV_USE_FOUND);
    } else if (!target) {
        walk_folder(walk, path, ignore);
    } else if (g_hash_table_add(walk->seen, g_strdup(target))) {
        walk->skips = false;
        walk_folder(walk, target, NULL);
    }
}

/* Once a file needs approval, only a deny rule could change the verdict. */
static bool is_settled(const CvFinder *finder)
{
    return finder->strictest == CV_VERDICT_ASK &&
           !cv_policy_find_path_denial(finder->policy, "read_file");
}

static void walk_folder(Walk *walk, const char *folder, const CvIgnore *outer)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(CvIgnore) ignore = load_ignore(walk, folder, outer);
    const char *name = NULL;

    while (listing && !is_settled(walk->finder) && (name = g_dir_read_name(listing)) &&
           cv_finder_step(walk->finder))
        walk_entry(walk, folder, name, ignore);
}

/* Adds the sets of the folders above `folder`. Only those in `checkout` have a .gitignore. */
static void load_outer_ignores(Walk *walk, const char *folder, const char *checkout, GQueue *sets)
{
    g_autofree char *parent = g_path_get_dirname(folder);

    if (strcmp(parent, folder) == 0)
        return;
    load_outer_ignores(walk, parent, checkout, sets);
    walk->is_in_checkout = checkout && cv_path_below(checkout, parent);
    g_queue_push_tail(sets, load_ignore(walk, parent, g_queue_peek_tail(sets)));
}

void cv_finder_add_tree(CvFinder *finder, const CvReading *reading, const char *folder)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *checkout = cv_path_checkout(folder);
    GQueue sets = G_QUEUE_INIT;

    g_queue_push_tail(&sets, cv_ignore_new(NULL, folder, reading->skips_hidden ? ".*" : ""));

    Walk walk = {.finder = finder,
                 .reading = reading,
                 .seen = seen,
                 .hidden = g_queue_peek_head(&sets),
                 .skips = reading->skips_ignored && !g_getenv("RIPGREP_CONFIG_PATH")};

    load_outer_ignores(&walk, folder, checkout, &sets);
    walk.is_in_checkout = checkout != NULL;
    walk_folder(&walk, folder, g_queue_peek_tail(&sets));
    g_queue_clear_full(&sets, (GDestroyNotify)cv_ignore_free);
}
