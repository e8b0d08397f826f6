#include "config/surroundings.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/path.h"
#include "base/text.h"
#include "config/text_file.h"
#include "io/shell_program.h"

enum {
    MAX_LISTED_FILES = 100,
    MAX_SEARCHED_ENTRIES = 20000,
    MAX_PATH_CHARACTERS = 4096,
};

typedef struct {
    const char *top;
    const GPtrArray *names;
    GPtrArray *found; /* paths from `top` */
    size_t entries_left;
} Search;

char *cv_surroundings_date(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();

    return g_date_time_format(now, "Today's date: %F");
}

/* Returns the owned folder, from `directory` upwards, in which `name` passes `test`, or NULL. */
static char *find_above(const char *directory, const char *name, GFileTest test)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autofree char *parent = g_path_get_dirname(directory);

    if (g_file_test(path, test))
        return g_strdup(directory);
    return strcmp(parent, directory) == 0 ? NULL : find_above(parent, name, test);
}

char *cv_surroundings_checkout(const char *directory)
{
    return find_above(directory, ".git", G_FILE_TEST_EXISTS);
}

char *cv_surroundings_environment(const char *directory)
{
    g_autofree char *checkout = cv_surroundings_checkout(directory);
    g_autofree char *shown = cv_text_one_line(directory, MAX_PATH_CHARACTERS);
    g_autofree char *shell = cv_text_one_line(cv_shell_program(), MAX_PATH_CHARACTERS);
    struct utsname system = {0};

    uname(&system);
    return g_strdup_printf("<env>\nWorking directory: %s\nIn a git repository: %s\n"
                           "Operating system: %s\nCPU architecture: %s\nShell: %s\n</env>",
                           shown, checkout ? "yes" : "no", system.sysname, system.machine, shell);
}

/* By its real path, as CLAUDE.md is often a link to AGENTS.md. */
static void add_once(GPtrArray *paths, const char *directory, const char *name)
{
    g_autofree char *path = directory ? cv_path_resolve(directory, name, NULL) : NULL;

    if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        !g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
        g_ptr_array_add(paths, g_steal_pointer(&path));
}

static GPtrArray *find_prompt_files(const char *directory, const GPtrArray *names)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < names->len; i++) {
        g_autofree char *nearest = find_above(directory, names->pdata[i], G_FILE_TEST_IS_REGULAR);

        add_once(paths, nearest, names->pdata[i]);
        add_once(paths, g_get_home_dir(), names->pdata[i]);
    }
    return paths;
}

static void note_files_in(Search *search, const char *folder)
{
    for (guint i = 0; i < search->names->len; i++) {
        g_autofree char *path = g_build_filename(folder, search->names->pdata[i], NULL);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(search->found, cv_text_one_line(cv_path_shortest(search->top, path),
                                                            MAX_PATH_CHARACTERS));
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

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void append_nested(GString *out, const char *directory, const GPtrArray *names, int depth)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    Search search = {directory, names, found, MAX_SEARCHED_ENTRIES};

    search_below(&search, directory, depth);
    if (found->len == 0)
        return;
    g_ptr_array_sort(found, by_text);
    cv_text_append_paragraph(out, "These files hold further instructions, each for its own folder. "
                                  "Read one before you work there:");
    for (guint i = 0; i < MIN(found->len, MAX_LISTED_FILES); i++)
        g_string_append_printf(out, "\n- %s", (const char *)found->pdata[i]);
    if (found->len > MAX_LISTED_FILES || search.entries_left == 0)
        g_string_append(out, "\nThe list is incomplete.");
}

char *cv_surroundings_prompt_files(const char *directory, const GPtrArray *names, int depth,
                                   GError **error)
{
    g_autoptr(GPtrArray) paths = find_prompt_files(directory, names);
    g_autoptr(GString) out = g_string_new(NULL);

    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *text = cv_text_file_read(paths->pdata[i], error);
        g_autofree char *shown = cv_text_one_line(paths->pdata[i], MAX_PATH_CHARACTERS);
        g_autofree char *heading = g_strdup_printf("Instructions from %s:", shown);

        if (!text)
            return NULL;
        if (cv_text_is_blank(text))
            continue;
        cv_text_append_paragraph(out, heading);
        cv_text_append_paragraph(out, text);
    }
    append_nested(out, directory, names, depth);
    return g_strdup(out->str);
}
