#include "store/session_lookup.h"

#include <string.h>

#include "base/path.h"
#include "store/archive.h"

enum {
    MIN_GENERATED_PREFIX = 8
};

static bool keep_details(CvEvent *record, void *user)
{
    json_t **details = user;

    json_decref(*details);
    *details = json_incref(record->details);
    return true;
}

/* Returns the owned details of the last readable CV_EVENT_SESSION_OPENED, or NULL. */
static json_t *read_opening(const char *id, GError **error)
{
    CvRecordQuery openings = {.type = cv_event_kinds[CV_EVENT_SESSION_OPENED].name};
    g_autoptr(CvDatabase) database = cv_archive_read(id, error);
    json_t *details = NULL;

    if (database && cv_database_scan(database, openings, keep_details, &details, error) && !details)
        cv_database_verify(database, error);
    return details;
}

char *cv_session_lookup_directory(const char *id)
{
    g_autoptr(json_t) opening = read_opening(id, NULL);

    return g_strdup(cv_json_get_text(opening, "directory"));
}

/* Outside git, a session that was started here and ran in a sub-folder belongs to this project too.
 * So does an unreadable session, so that -1 reports the damage and never picks an older session. */
static bool is_of_project(const char *id, const char *project)
{
    g_autoptr(GError) damage = NULL;
    g_autoptr(json_t) opening = read_opening(id, &damage);
    const char *worked_in = cv_json_get_text(opening, "directory");

    if (!worked_in)
        return damage != NULL;

    g_autofree char *own = cv_path_project(worked_in);
    g_autofree char *checkout = cv_path_checkout(worked_in);

    return strcmp(own, project) == 0 ||
           (g_strcmp0(checkout, own) != 0 && cv_path_below(project, worked_in) &&
            cv_json_text_is(opening, "started_in", project));
}

static bool has_lost_its_folder(const char *id)
{
    g_autofree char *directory = cv_session_lookup_directory(id);

    return directory && !g_file_test(directory, G_FILE_TEST_EXISTS);
}

static char *find_by_place(const char *name, gint64 place, const char *directory, CvLookupUse use,
                           GError **error)
{
    g_autofree char *present = g_get_current_dir();
    g_autofree char *resolved = cv_path_resolve(present, directory ? directory : ".", error);

    if (!resolved)
        return NULL;

    g_autofree char *project = cv_path_project(resolved);
    g_autoptr(GPtrArray) ids = cv_archive_list();
    guint count = 0;

    for (guint i = 0; i < ids->len; i++) {
        if (is_of_project(ids->pdata[i], project) && ++count == place)
            return g_strdup(ids->pdata[i]);
    }
    for (guint i = 0, lost = 0; count == 0 && use != CV_LOOKUP_TO_DELETE && i < ids->len; i++) {
        if (has_lost_its_folder(ids->pdata[i]) && ++lost == place)
            return g_strdup(ids->pdata[i]);
    }
    if (ids->len == 0)
        cv_fail(error, "there is no session yet; 'covey run' starts one");
    else if (count == 0)
        cv_fail(error,
                "there is no session of %s; for one of another project, give its ID from "
                "'covey sessions'",
                project);
    else
        cv_fail(error, "there is no session %s: %u %s stored for %s", name, count,
                count == 1 ? "is" : "are", project);
    return NULL;
}

static char *find_by_prefix(const char *name, CvLookupUse use, GError **error)
{
    g_autoptr(GPtrArray) ids = cv_archive_list();
    const char *found = NULL;

    for (guint i = 0; i < ids->len; i++) {
        const char *id = ids->pdata[i];
        bool may_match = use == CV_LOOKUP_TO_SEE ||
                         (strlen(name) >= MIN_GENERATED_PREFIX && g_uuid_string_is_valid(id));

        if (!may_match || !g_str_has_prefix(id, name))
            continue;
        if (found) {
            cv_fail(error,
                    "several sessions start with '%s', such as %s and %s; give more of the ID",
                    name, found, id);
            return NULL;
        }
        found = id;
    }
    return g_strdup(found ? found : name);
}

char *cv_session_lookup(const char *name, const char *directory, CvLookupUse use, GError **error)
{
    gint64 place = 0;

    if (g_regex_match_simple("^\\w[\\w.-]{0,99}\\z", name, G_REGEX_RAW, 0))
        return cv_archive_has(name) ? g_strdup(name) : find_by_prefix(name, use, error);
    if (g_ascii_string_to_signed(name, 10, -G_MAXINT, -1, &place, NULL))
        return find_by_place(name, -place, directory, use, error);
    cv_fail(error, "'%s' is no session's ID; give one from 'covey sessions', or -1 for the newest",
            name);
    return NULL;
}
