#include "cli/run/open_session.h"

#include <stdio.h>

#include "base/path.h"
#include "base/text.h"
#include "cli/run/kept_flags.h"
#include "config/team_source.h"
#include "core/value_codec.h"
#include "runtime/session/restore_check.h"
#include "store/session_lookup.h"

static bool note_opening(CvEvent *record, void *user)
{
    CvOpenSession *opening = user;

    json_decref(opening->earlier);
    opening->earlier = json_deep_copy(record->details);
    opening->opened_at = record->number;
    return true;
}

static bool note_setting(CvEvent *record, void *flags)
{
    cv_kept_flags_add_setting(flags, record->details);
    return true;
}

static void warn(CvOpenSession *opening, const char *text)
{
    g_autofree char *line = cv_text_one_line(text, G_MAXINT);
    g_autofree char *earlier = opening->warning;

    opening->warning = g_strdup_printf("%scovey: %s\n", earlier ? earlier : "", line);
    fprintf(stderr, "covey: %s\n", line);
}

/* Owned, or NULL. */
static char *resolve_present_directory(void)
{
    g_autofree char *present = g_get_current_dir();

    return cv_path_resolve(present, ".", NULL);
}

/* covey tasks, which gives the first command, has named the folder already. */
static void inherit_directory(CvOpenSession *opening, CvRunOptions *options)
{
    const char *directory = cv_member_text(opening->earlier, "directory");
    g_autofree char *present = resolve_present_directory();
    g_autofree char *text = g_strdup_printf("session %s works in %s", opening->id, directory);

    options->directory = g_strdup(directory);
    if (g_strcmp0(directory, present) != 0 && !options->first_command)
        warn(opening, text);
}

/* A session that does not say so is taken to have found a file that has a default name. */
static void inherit_team(const CvOpenSession *opening, CvRunOptions *options)
{
    const json_t *was_found = json_object_get(opening->earlier, "is_team_found");

    options->path = g_intern_string(cv_json_get_text(opening->earlier, "team"));
    options->is_team_found = was_found ? json_is_true(was_found)
                                       : options->path && cv_team_source_is_default(options->path);
}

static bool inherit(CvOpenSession *opening, CvRunOptions *options, GError **error)
{
    json_t *flags = json_object_get(opening->earlier, "flags");
    CvRecordQuery settings = {opening->opened_at, .type = cv_event_kinds[CV_EVENT_SETTING].name};
    bool was_served = json_is_true(json_object_get(opening->earlier, "is_served"));
    bool gives_mode = options->safety != NULL;

    if (options->each)
        return cv_fail(error, "session %s has its tasks already; leave out --each", opening->id);
    if (options->is_serving && !was_served)
        return cv_fail(error, "session %s was not served; resume it with 'covey run --session'",
                       opening->id);
    opening->is_served = was_served;
    if (!options->names_team)
        inherit_team(opening, options);
    if (options->agent && !cv_json_text_is(opening->earlier, "root", options->agent))
        return cv_fail(error, "session %s began with the agent '%s'; leave out --agent",
                       opening->id, cv_member_text(opening->earlier, "root"));
    /* A served session with no --agent offers every agent, and so must be left with none. */
    if (!options->agent && !was_served)
        options->agent = g_strdup(cv_json_get_text(opening->earlier, "root"));
    if (!options->directory)
        inherit_directory(opening, options);
    if (!cv_database_scan(opening->stored->reader, settings, note_setting, flags, error) ||
        !cv_kept_flags_inherit(options, flags, error))
        return false;
    if (!gives_mode && g_strcmp0(options->safety, "autonomous") == 0)
        warn(opening, "the session keeps --yolo; to leave it, resume with --safety default");
    return true;
}

/* With --working-dir, -1 is of that project if it has a session, and else one to move there. */
static char *find_session(const CvRunOptions *options, GError **error)
{
    g_autofree char *id =
        options->directory
            ? cv_session_lookup(options->session, options->directory, CV_LOOKUP_TO_RUN, NULL)
            : NULL;
    g_autofree char *directory = id ? cv_session_lookup_directory(id) : NULL;

    if (directory && g_file_test(directory, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&id);
    return cv_session_lookup(options->session, NULL, CV_LOOKUP_TO_RUN, error);
}

bool cv_open_session_recall(CvOpenSession *opening, CvRunOptions *options, GError **error)
{
    CvRecordQuery openings = {.type = cv_event_kinds[CV_EVENT_SESSION_OPENED].name};

    opening->is_served = options->is_serving;
    if (!options->session)
        return true;
    opening->id = find_session(options, error);
    if (!opening->id)
        return false;
    if (!cv_archive_has(opening->id))
        return true; /* it is the name for a new one */
    opening->stored = cv_archive_hold(opening->id, error);
    if (!opening->stored ||
        !cv_database_scan(opening->stored->reader, openings, note_opening, opening, error))
        return false;
    return !opening->earlier || inherit(opening, options, error);
}

static GPtrArray *copy_texts(const json_t *list)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));

        g_ptr_array_add(texts, g_strdup(text ? text : ""));
    }
    return texts;
}

bool cv_open_session_was_of_each(const CvOpenSession *opening)
{
    return json_object_get(opening->earlier, "items") != NULL;
}

void cv_open_session_recall_each(const CvOpenSession *opening, CvEach *each)
{
    cv_each_init(each, copy_texts(json_object_get(opening->earlier, "items")),
                 cv_member_text(opening->earlier, "message"),
                 cv_json_get_text(opening->earlier, "attached"));
}

/* Of the values, so that a change of comments or layout is none. */
static char *digest_team(const CvTeam *team)
{
    g_autoptr(json_t) values = cv_node_to_json(cv_team_document_root(team));
    g_autofree char *text = cv_json_dump(values);

    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

bool cv_open_session_may_need_trust(const CvOpenSession *opening, const CvRunOptions *options,
                                    const CvTeam *team)
{
    if (!options->path || !options->is_team_found)
        return false;
    if (!opening->earlier || json_object_get(opening->earlier, "is_team_found"))
        return true;

    g_autofree char *digest = digest_team(team);

    return !cv_json_text_is(opening->earlier, "team_digest", digest);
}

static json_t *describe(CvRunOptions *options, const CvSetup *setup, const CvEach *each)
{
    g_autofree char *path = options->path ? g_canonicalize_filename(options->path, NULL) : NULL;
    g_autofree char *digest = digest_team(setup->team);
    g_autofree char *present = resolve_present_directory();
    json_t *details =
        json_pack("{ss ss ss so}", "version", CV_VERSION, "team_digest", digest, "root",
                  setup->root->config->name, "flags", cv_kept_flags_save(options));

    cv_json_set_text(details, "team", path);
    json_object_set_new(details, "is_team_found", json_boolean(options->is_team_found));
    cv_json_set_text(details, "directory", setup->directory);
    cv_json_set_text(details, "started_in", present);
    if (each && each->items) {
        json_object_set_new(details, "items", cv_json_texts(each->items));
        cv_json_set_text(details, "message", each->message);
        cv_json_set_text(details, "attached", each->attached);
    }
    return details;
}

bool cv_open_session_complete(CvOpenSession *opening, CvRunOptions *options, const CvSetup *setup,
                              const CvEach *each, GError **error)
{
    if (!opening->stored)
        opening->stored = cv_archive_hold(opening->id, error);
    if (!opening->stored || !cv_restore_check(opening->stored->reader, setup->roster, error))
        return false;
    cv_archive_make_newest(opening->stored);
    opening->details = describe(options, setup, each);
    if (opening->is_served)
        json_object_set_new(opening->details, "is_served", json_true());
    if (opening->earlier && !json_equal(json_object_get(opening->earlier, "team_digest"),
                                        json_object_get(opening->details, "team_digest")))
        warn(opening, "warning: the team has changed since this session last ran; its tasks go on "
                      "with the new one");
    return true;
}

void cv_open_session_clear(CvOpenSession *opening)
{
    cv_archive_release(opening->stored);
    json_decref(opening->earlier);
    json_decref(opening->details);
    g_free(opening->id);
    g_free(opening->warning);
    *opening = (CvOpenSession){0};
}
