#include "harness/context_files.h"

#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "harness/launch.h"

enum {
    MAX_TOTAL_BYTES = 1024 * 1024,
    MAX_DEPTH = 5, /* of imports and folders together */
};

/* The first two branches pass over code, in which an "@" is just a character. */
static const char import_pattern[] = "(?s:```.*?```)|`[^`\\n]*`|(?<!\\S)@((?:\\\\ |[^\\s#`])+)";

typedef struct {
    const CvContextFilePlaces *places;
    const CvHarnessJob *job;
    CvLaunch *launch;
    GString *text;
    GHashTable *seen;   /* resolved paths */
    const char *bounds; /* the folder that imports and links may not leave */
} Reading;

static void add_path(Reading *reading, const char *path, int depth);

bool cv_context_file_hides(const CvHarnessJob *job, const char *base, const CvActionPath *path)
{
    return cv_policy_hides(job->policy, "read_file", job->directory, path->spelled) ||
           cv_policy_hides(job->policy, "read_file", job->directory, path->resolved) ||
           cv_policy_hides_link(job->policy, job->directory, base, path);
}

bool cv_context_file_is_hidden(const CvHarnessJob *job, const char *base, const char *path)
{
    g_autofree char *resolved = cv_path_resolve("/", path, NULL);

    return resolved && g_file_test(resolved, G_FILE_TEST_EXISTS) &&
           cv_context_file_hides(job, base, &(CvActionPath){(char *)path, resolved});
}

static void leave_out(const Reading *reading, const char *path, const char *reason)
{
    cv_launch_note(reading->launch, "%s was left out of its prompt, as %s",
                   cv_path_shortest(reading->job->directory, path), reason);
}

static void add_import(Reading *reading, const char *importer, const char *written, int depth)
{
    g_autofree char *folder = g_path_get_dirname(importer);
    g_autoptr(GString) name = g_string_new(written);

    g_string_replace(name, "\\ ", " ", 0);

    g_autofree char *path = cv_path_absolute(folder, name->str);
    g_autofree char *resolved = cv_path_resolve("/", path, NULL);

    if (!resolved || !g_file_test(resolved, G_FILE_TEST_IS_REGULAR))
        return;
    if (cv_path_below(reading->bounds, resolved))
        add_path(reading, path, depth);
    else
        leave_out(reading, path, "it is imported from outside the project");
}

static void add_imports(Reading *reading, const char *path, const char *content, int depth)
{
    g_autoptr(GRegex) imports = g_regex_new(import_pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    g_regex_match(imports, content, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *written = g_match_info_fetch(match, 1);

        if (!cv_text_is_blank(written))
            add_import(reading, path, written, depth + 1);
    }
}

static void add_file(Reading *reading, const char *path, int depth)
{
    size_t room = MAX_TOTAL_BYTES - MIN(reading->text->len, MAX_TOTAL_BYTES);
    g_autoptr(GString) bytes = cv_file_read(path, room, NULL);

    if (!bytes) {
        leave_out(reading, path, "it cannot be read, or takes the guides past 1 MiB");
        return;
    }
    cv_file_apply_byte_order_mark(bytes);

    g_autofree char *content = g_utf8_make_valid(bytes->str, (gssize)bytes->len);
    g_autofree char *heading = g_strdup_printf("Instructions from %s:", path);

    cv_text_append_paragraph(reading->text, heading);
    cv_text_append_paragraph(reading->text, content);
    if (reading->places->has_imports)
        add_imports(reading, path, content, depth);
}

/* Sort the files, so that the prompt is the same each time and can be cached. */
static void add_folder(Reading *reading, const char *folder, int depth)
{
    g_autoptr(GPtrArray) paths = cv_file_list(folder);

    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];

        if (g_str_has_suffix(path, ".md") || g_file_test(path, G_FILE_TEST_IS_DIR))
            add_path(reading, path, depth + 1);
    }
}

static void add_path(Reading *reading, const char *path, int depth)
{
    char *resolved = depth <= MAX_DEPTH ? cv_path_resolve("/", path, NULL) : NULL;

    if (!resolved || !g_hash_table_add(reading->seen, resolved))
        return;
    if (cv_context_file_is_hidden(reading->job, reading->bounds, path))
        leave_out(reading, path, "the rules do not allow reading it");
    else if (g_file_test(path, G_FILE_TEST_IS_DIR))
        add_folder(reading, path, depth);
    else if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        add_file(reading, path, depth);
}

static void search_folder(Reading *reading, const char *folder, const char *const *extras)
{
    for (const char *const *name = reading->places->choices; *name; name++) {
        g_autofree char *path = cv_path_absolute(folder, *name);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            add_path(reading, path, 0);
            break;
        }
    }
    for (const char *const *name = extras; *name; name++) {
        g_autofree char *path = cv_path_absolute(folder, *name);

        add_path(reading, path, 0);
    }
}

static void search_user_folder(Reading *reading)
{
    const CvContextFilePlaces *places = reading->places;
    g_autofree char *folder =
        cv_launch_settings_folder(reading->launch, places->user_variable, places->user_folder);

    reading->bounds = "/";
    search_folder(reading, folder, places->user_extras);
}

/* Returns the owned folders to search, from the working directory upwards. */
static GPtrArray *list_folders(const CvContextFilePlaces *places, const char *directory)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *top =
        places->starts_at_repository ? cv_path_checkout(directory) : g_strdup("/");

    for (char *folder = g_strdup(directory);; folder = g_path_get_dirname(folder)) {
        g_ptr_array_add(folders, folder);
        if (!top || strcmp(folder, top) == 0)
            return folders;
    }
}

char *cv_context_files_read(const CvContextFilePlaces *places, const CvHarnessJob *job,
                            CvLaunch *launch)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) folders = list_folders(places, job->directory);
    Reading reading = {places, job, launch, g_string_new(NULL), seen, NULL};

    if (places->user_folder)
        search_user_folder(&reading);
    for (guint i = folders->len; i > 0; i--) {
        reading.bounds = folders->pdata[i - 1];
        search_folder(&reading, reading.bounds, places->extras);
    }
    cv_text_append_paragraph(reading.text, job->instruction);
    return g_string_free(reading.text, FALSE);
}
