#include "git/generated.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

static const char cache_pattern[] =
    "(^|/)(__pycache__/([^/]*\\.pyc)?$|\\.(pytest|mypy|ruff)_cache/|\\.eslintcache$|"
    "node_modules/\\.(cache|vite|vite-temp)/)";

/* An install writes these beside the sources. */
static const char install_pattern[] = "(^|/)(\\.husky/_|[^/]+\\.egg-info)/";

/* These are the files that npm, pnpm and Yarn write last, and those of venv, pip and uv. */
static const char node_records[] = "{.package-lock.json,.modules.yaml,.yarn-integrity,"
                                   ".yarn-state.yml,.pnpm-workspace-state*.json}";
static const char python_records[] = "{pyvenv.cfg,bin/?ctivate*,lib/*/site-packages/_virtualenv.*,"
                                     "lib/*/site-packages/*.dist-info/RECORD}";

/* A virtual environment may have been made in a folder that has other files too. */
static const char venv_pattern[] = "^(bin/|include/|share/|lib(64)?/py|lib64$|pyvenv\\.cfg$|"
                                   "\\.gitignore$|\\.lock$|CACHEDIR\\.TAG$)";

typedef struct {
    const char *top;
    GRegex *caches;
    GRegex *installed;
    GRegex *venv_files;
    GHashTable *install_times; /* of each folder that has been looked at */
} Search;

bool cv_generated_is_cache(const char *path)
{
    return g_regex_match_simple(cache_pattern, path, G_REGEX_RAW, 0);
}

/* Returns when a file was written, in microseconds, or `otherwise`. */
static gint64 read_time(const char *file, gint64 otherwise)
{
    struct stat status;

    if (lstat(file, &status) != 0)
        return otherwise;
    return (status.st_mtim.tv_sec * G_USEC_PER_SEC) + (status.st_mtim.tv_nsec / 1000);
}

static gint64 read_newest_time(const char *folder, const char *names)
{
    g_autofree char *escaped = g_regex_escape_string(folder, -1);
    g_autofree char *pattern = g_build_filename(escaped, names, NULL);
    glob_t found = {0};
    gint64 newest = -1;

    glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        gint64 written = read_time(found.gl_pathv[i], -1);

        newest = MAX(newest, written);
    }
    globfree(&found);
    return newest;
}

/* Returns when packages were last installed in `folder`, or -1 if it is not a package folder. */
static gint64 read_install_time(const char *top, const char *folder)
{
    g_autofree char *place = g_build_filename(top, folder, NULL);
    g_autofree char *venv_mark = g_build_filename(place, "pyvenv.cfg", NULL);
    g_autofree char *shared = g_build_filename(top, "node_modules", NULL);

    if (g_file_test(venv_mark, G_FILE_TEST_EXISTS))
        return read_newest_time(place, python_records);
    if (!g_str_has_suffix(place, "/node_modules"))
        return -1;

    gint64 own = read_newest_time(place, node_records);

    /* The members of a workspace have no record of their own. */
    return own >= 0 ? own : read_newest_time(shared, node_records);
}

static gboolean is_generated(void *key, void *value G_GNUC_UNUSED, void *user)
{
    const char *path = key;
    const Search *search = user;

    if (g_regex_match(search->caches, path, 0, NULL) ||
        g_regex_match(search->installed, path, 0, NULL))
        return true;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *folder = g_strndup(path, (size_t)(slash - path));
        bool is_in_place = g_str_has_suffix(folder, "node_modules") ||
                           g_regex_match(search->venv_files, slash + 1, 0, NULL);

        if (!is_in_place)
            continue;

        gint64 *installed = g_hash_table_lookup(search->install_times, folder);

        if (!installed) {
            installed = g_new(gint64, 1);
            *installed = read_install_time(search->top, folder);
            g_hash_table_insert(search->install_times, g_steal_pointer(&folder), installed);
        }
        if (*installed >= 0) {
            g_autofree char *file = g_build_filename(search->top, path, NULL);

            return g_str_has_suffix(path, "/") || read_time(file, G_MAXINT64) <= *installed;
        }
    }
    return false;
}

void cv_generated_forget(const char *top, GHashTable *paths)
{
    g_autoptr(GRegex) caches = g_regex_new(cache_pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) installed = g_regex_new(install_pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) venv_files = g_regex_new(venv_pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) times = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Search search = {top, caches, installed, venv_files, times};

    g_hash_table_foreach_remove(paths, is_generated, &search);
}
