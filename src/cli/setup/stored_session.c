#include "cli/setup/stored_session.h"

#include "base/path.h"
#include "base/text.h"
#include "store/archive.h"
#include "store/replay.h"

typedef struct {
    CvSessionState *state;
    CvExport *export;
} Reading;

char *cv_stored_session_resolve(const char *name, CvLookupUse use, GError **error)
{
    g_autofree char *id = cv_session_lookup(name ? name : "-1", NULL, use, error);

    return id && cv_archive_require(id, error) ? g_steal_pointer(&id) : NULL;
}

void cv_stored_session_mention_directory(const char *id)
{
    g_autofree char *directory = cv_session_lookup_directory(id);
    g_autofree char *present = g_get_current_dir();
    g_autofree char *resolved = cv_path_resolve(present, ".", NULL);

    if (!directory || !resolved)
        return;

    g_autofree char *ours = cv_path_project(resolved);
    g_autofree char *theirs = cv_path_project(directory);
    g_autofree char *shown = cv_text_one_line(directory, G_MAXINT);

    if (!g_str_equal(ours, theirs))
        fprintf(stderr, "covey: session %s works in %s\n", id, shown);
}

static bool take_record(CvEvent *record, void *user)
{
    const Reading *reading = user;
    const CvSessionStateEntry *entry = cv_session_state_apply(reading->state, record);

    if (reading->export)
        cv_export_add(reading->export, entry, record);
    return true;
}

bool cv_stored_session_read(CvSessionState *state, CvExport *export, GError **error)
{
    /* Check this first. If the session ends meanwhile, its records say so. */
    state->is_live = cv_archive_is_live(state->session_id);

    g_autoptr(CvDatabase) database = cv_archive_read(state->session_id, error);
    g_auto(CvReplay) replay = cv_replay_start(database);

    replay.omits_text = !export;
    return database &&
           cv_replay_advance(&replay, CV_REPLAY_ALL, take_record, &(Reading){state, export}, error);
}
