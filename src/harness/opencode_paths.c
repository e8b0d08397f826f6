#include "harness/opencode_paths.h"

#include <dirent.h>
#include <string.h>

#include "base/error.h"
#include "base/path.h"
#include "io/capture.h"
#include "policy/glob.h"

enum {
    MAX_SCANNED_ENTRIES = 200000
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

/* A pattern, split before the first part that has a wildcard. */
typedef struct {
    const char *folder; /* absolute and resolved; the whole path if there is no wildcard */
    const char *rest;   /* empty if there is none */
    int scanned_entries;
} Reach;

/* Asks git as opencode does, for a ".git" that git rejects makes no checkout. */
static char *find_root(const char *directory)
{
    static const char *const command[] = {"git", "rev-parse", "--show-toplevel", NULL};
    g_autofree char *output = cv_process_capture(command, directory, NULL);

    if (!output || !g_str_has_suffix(output, "\n"))
        return g_strdup("/");
    return g_strndup(output, strlen(output) - 1);
}

static char *spell_from(const char *root, const char *path)
{
    g_autoptr(GString) climb = g_string_new(NULL);
    g_autofree char *base = g_strdup(root);

    while (!cv_path_below(base, path)) {
        char *parent = g_path_get_dirname(base);

        g_free(base);
        base = parent;
        g_string_append(climb, "../");
    }

    const char *below = cv_path_below(base, path);

    return g_strconcat(climb->str, strcmp(below, ".") == 0 ? "" : below, NULL);
}

static bool is_within(const Reach *reach, const char *path)
{
    const char *below = cv_path_below(reach->folder, path);

    return below && strcmp(below, ".") != 0 && cv_glob_matches(reach->rest, below);
}

/* Whether the pattern could match a path through `link` that really leads beyond it. */
static bool leads_out(const Reach *reach, const char *link)
{
    g_autofree char *target = cv_path_resolve("/", link, NULL);

    if (!target)
        return false; /* a loop leads nowhere */
    if (g_file_test(target, G_FILE_TEST_IS_DIR))
        return strcmp(reach->rest, "*") != 0 || !is_within(reach, target);
    return is_within(reach, link) && !is_within(reach, target);
}

static bool check_links(Reach *reach, const char *folder, GError **error)
{
    g_autoptr(DIR) listing = opendir(folder);

    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (entry->d_type == DT_REG || strcmp(entry->d_name, ".") == 0 ||
            strcmp(entry->d_name, "..") == 0)
            continue;

        g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);
        bool is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);

        if (++reach->scanned_entries > MAX_SCANNED_ENTRIES)
            return cv_fail(error, "%s is too large to check for links", reach->folder);
        if (is_link && leads_out(reach, path))
            return cv_fail(error, "it would follow the link %s", path);
        if (!is_link && !check_links(reach, path, error))
            return false;
    }
    return true;
}

/* Setting a key that is there already would leave it in its old place. */
static void append_entry(json_t *patterns, const char *pattern, const char *action)
{
    json_object_del(patterns, pattern);
    cv_json_set_text(patterns, pattern, action);
}

/* opencode has neither escapes, with which to keep `fixed` literal, nor classes of characters. */
static bool has_same_wildcards(const char *fixed, const char *rest)
{
    return !strpbrk(fixed, "*?\\") && !strpbrk(rest, "[\\");
}

/* opencode expands "~" and "$HOME", and lets a final " *" match nothing at all. */
static bool is_taken_as_written(const char *pattern)
{
    return *pattern && !strchr("~$", pattern[0]) && !g_str_has_suffix(pattern, " *") &&
           g_utf8_validate(pattern, -1, NULL);
}

static bool add_patterns(json_t *patterns, Reach *reach, const char *root, GError **error)
{
    g_autofree char *start = spell_from(root, reach->folder);
    g_autofree char *pattern = g_build_filename(start, reach->rest, NULL);
    bool starts_at_root = strcmp(reach->folder, root) == 0;

    if (!starts_at_root && cv_path_below(reach->folder, root))
        return cv_fail(error, "it cannot match from above the git checkout");
    if (!has_same_wildcards(start, reach->rest) || !is_taken_as_written(pattern))
        return cv_fail(error, "it would read the pattern differently");
    if (*reach->rest && !check_links(reach, reach->folder, error))
        return false;
    append_entry(patterns, pattern, "allow");
    if (starts_at_root && *reach->rest)
        cv_opencode_deny_path(patterns, "../*");
    return true;
}

/* The length of the leading parts that have no wildcard. */
static size_t fixed_length(const char *pattern)
{
    size_t length = cv_glob_literal_length(pattern);

    if (!pattern[length])
        return length;
    while (length > 0 && pattern[length - 1] != '/')
        length--;
    return length;
}

bool cv_opencode_allow_path(json_t *patterns, const CvCondition *condition, const char *directory,
                            GError **error)
{
    const char *pattern = condition->path_pattern;
    g_autofree char *fixed = cv_glob_unescape(pattern, fixed_length(pattern));
    g_autofree char *spelled = g_build_filename(fixed[0] == '/' ? "/" : directory, fixed, NULL);
    g_autofree char *folder = cv_path_resolve("/", spelled, error);
    Reach reach = {.folder = folder, .rest = pattern + fixed_length(pattern)};

    if (!folder)
        return false;

    g_autofree char *expected = g_build_filename(spelled, "/", NULL);
    g_autofree char *actual = g_build_filename(folder, "/", NULL);

    if (strcmp(expected, actual) != 0)
        return cv_fail(error, "%s really leads to %s", spelled, folder);

    g_autofree char *root = find_root(directory);

    return add_patterns(patterns, &reach, root, error);
}

void cv_opencode_deny_path(json_t *patterns, const char *pattern)
{
    append_entry(patterns, pattern, "deny");
}

void cv_opencode_keep_to_checkout(json_t *patterns)
{
    cv_opencode_deny_path(patterns, "../*");
    cv_opencode_deny_path(patterns, ".git");
}
