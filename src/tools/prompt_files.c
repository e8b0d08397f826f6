#include "tools/prompt_files.h"

#include <limits.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "config/text_file.h"

enum {
    MAX_LISTED_FILES = 100,
    MAX_SEARCHED_ENTRIES = 20000,
};

typedef struct {
    const char *top;
    const GPtrArray *names;
    GPtrArray *found; /* paths from `top` */
    size_t entries_left;
} Search;

typedef struct {
    const char *directory;
    const CvPolicy *policy;
    GHashTable *seen; /* real paths, as CLAUDE.md is often a link to AGENTS.md */
    GString *text;
    GPtrArray *warnings;
} Reading;

static void append_heading(GString *out, const char *before, const char *path, const char *after)
{
    g_autofree char *shown = cv_text_one_line(path, PATH_MAX);
    g_autofree char *heading = g_strconcat(before, shown, after, NULL);

    cv_text_append_paragraph(out, heading);
}

/* `folder` may be NULL. The team file asks for the name, but a repository could make it a link to
 * any file. A link in the home folder is the user's own, and is trusted. */
static bool append_file(Reading *reading, const char *folder, const char *name, GError **error)
{
    char *resolved = folder ? cv_path_resolve(folder, name, NULL) : NULL;

    if (!resolved || !g_hash_table_add(reading->seen, resolved) ||
        !g_file_test(resolved, G_FILE_TEST_IS_REGULAR))
        return true;

    g_autofree char *path = cv_path_absolute(folder, name);
    g_autofree char *home = cv_path_resolve("/", "~", NULL);
    g_autofree char *base = cv_path_resolve("/", folder, NULL);
    bool is_users = name[0] == '/' || g_strcmp0(base, home) == 0;

    if (cv_policy_hides_link(reading->policy, reading->directory, is_users ? "/" : folder,
                             &(CvActionPath){path, resolved})) {
        append_heading(reading->text, "", path,
                       " is left out: it is a link to a file that the rules do not allow reading.");
        g_ptr_array_add(reading->warnings,
                        g_strdup_printf("%s is left out of the prompt: it is a link to %s, which "
                                        "needs an allow rule for read_file that names it",
                                        path, resolved));
        return true;
    }

    g_autofree char *text = cv_text_file_read(resolved, error);

    if (!cv_text_is_blank(text))
        append_heading(reading->text, "Instructions from ", resolved, ":");
    cv_text_append_paragraph(reading->text, text);
    return text != NULL;
}

static void note_files_in(Search *search, const char *folder)
{
    for (guint i = 0; i < search->names->len; i++) {
        g_autofree char *path = g_build_filename(folder, search->names->pdata[i], NULL);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(search->found,
                            cv_text_one_line(cv_path_shortest(search->top, path), PATH_MAX));
    }
}

static void search_below(Search *search, const char *folder, int depth)
{
    g_autoptr(GDir) listing = depth > 0 ? g_dir_open(folder, 0, NULL) : NULL;
    const char *name = NULL;

    while (listing && search->entries_left > 0 && (name = g_dir_read_name(listing))) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        search->entries_left--;
        if (name[0] == '.' || strcmp(name, "node_modules") == 0 ||
            g_file_test(path, G_FILE_TEST_IS_SYMLINK) || !g_file_test(path, G_FILE_TEST_IS_DIR))
            continue;
        note_files_in(search, path);
        search_below(search, path, depth - 1);
    }
}

static void append_nested(GString *out, const char *directory, const GPtrArray *names, int depth)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    Search search = {directory, names, found, MAX_SEARCHED_ENTRIES};

    search_below(&search, directory, depth);
    if (found->len == 0)
        return;
    g_ptr_array_sort(found, cv_text_compare_items);
    cv_text_append_paragraph(out, "These files hold further instructions, each for its own folder. "
                                  "Read one before you work there:");
    for (guint i = 0; i < MIN(found->len, MAX_LISTED_FILES); i++)
        g_string_append_printf(out, "\n- %s", (const char *)found->pdata[i]);
    if (found->len > MAX_LISTED_FILES || search.entries_left == 0)
        g_string_append(out, "\nThe list is incomplete.");
}

char *cv_prompt_files_read(const char *directory, const GPtrArray *names, int depth,
                           const CvPolicy *policy, GPtrArray *warnings, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    Reading reading = {directory, policy, seen, text, warnings};

    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *nearest = cv_path_find_above(directory, name, G_FILE_TEST_IS_REGULAR);

        if (!append_file(&reading, nearest, name, error) ||
            !append_file(&reading, g_get_home_dir(), name, error))
            return NULL;
    }
    append_nested(text, directory, names, depth);
    return g_strdup(text->str);
}
