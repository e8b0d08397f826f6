#include "cli/run/open_session.h"

#include <stdio.h>

#include "base/path.h"
#include "base/text.h"
#include "cli/run/kept_flags.h"
#include "config/team_source.h"
#include "core/value_codec.h"
#include "runtime/session/restore_check.h"
#include "store/session_lookup.h"

static bool note_opened(CvEvent *record, void *user)
{
    CvOpenSession *opened = user;

    json_decref(opened->earlier);
    opened->earlier = json_deep_copy(record->details);
    opened->opened_at = record->number;
    return true;
}

static bool note_setting(CvEvent *record, void *flags)
{
    cv_kept_flags_add_setting(flags, record->details);
    return true;
}

static void warn(CvOpenSession *opened, const char *text)
{
    g_autofree char *line = cv_text_one_line(text, G_MAXINT);
    g_autofree char *earlier = opened->warning;

    opened->warning = g_strdup_printf("%scovey: %s\n", earlier ? earlier : "", line);
    fprintf(stderr, "covey: %s\n", line);
}

/* Returns an owned path, or NULL. */
static char *resolve_present_directory(void)
{
    g_autofree char *present = g_get_current_dir();

    return cv_path_resolve(present, ".", NULL);
}

/* covey tasks, which gives the first command, has named the folder already. */
static void inherit_directory(CvOpenSession *opened, CvRunOptions *options)
{
    const char *directory = cv_member_text(opened->earlier, "directory");
    g_autofree char *present = resolve_present_directory();
    g_autofree char *text = g_strdup_printf("session %s works in %s", opened->id, directory);

    options->flags.directory = g_strdup(directory);
    if (g_strcmp0(directory, present) != 0 && !options->first_command)
        warn(opened, text);
}

/* If the record lacks "is_team_found", assume that covey found a file that has a default name. */
static void inherit_team(const CvOpenSession *opened, CvRunOptions *options)
{
    const json_t *was_found = json_object_get(opened->earlier, "is_team_found");

    options->path = g_intern_string(cv_json_get_text(opened->earlier, "team"));
    options->is_team_found = was_found ? json_is_true(was_found)
                                       : options->path && cv_team_source_is_default(options->path);
}

static bool inherit(CvOpenSession *opened, CvRunOptions *options, GError **error)
{
    json_t *flags = json_object_get(opened->earlier, "flags");
    CvRecordQuery settings = {opened->opened_at, .type = cv_event_kinds[CV_EVENT_SETTING].name};
    bool was_served = json_is_true(json_object_get(opened->earlier, "is_served"));
    bool gives_mode = options->flags.safety != NULL;

    if (options->flags.each)
        return cv_fail(error, "session %s has its tasks already; leave out --each", opened->id);
    if (opened->is_served && !was_served)
        return cv_fail(error, "session %s was not served; resume it with 'covey run --session'",
                       opened->id);
    opened->is_served = was_served;
    if (!options->names_team)
        inherit_team(opened, options);
    if (options->flags.agent && !cv_json_text_is(opened->earlier, "root", options->flags.agent))
        return cv_fail(error, "session %s began with the agent '%s'; leave out --agent", opened->id,
                       cv_member_text(opened->earlier, "root"));
    /* A served session with no --agent offers every agent, and so must be left with none. */
    if (!options->flags.agent && !was_served)
        options->flags.agent = g_strdup(cv_json_get_text(opened->earlier, "root"));
    if (!options->flags.directory)
        inherit_directory(opened, options);
    if (!cv_database_scan(opened->stored->reader, settings, note_setting, flags, error) ||
        !cv_kept_flags_inherit(&options->flags, flags, error) ||
        !cv_run_options_check_values(options, error))
        return false;
    if (!gives_mode && g_strcmp0(options->flags.safety, "autonomous") == 0)
        warn(opened, "the session keeps --yolo; to leave it, resume with --safety default");
    return true;
}

/* With --working-dir, -1 is that project's newest session, or else this project's, to be moved. */
static char *find_session(const CvRunOptions *options, GError **error)
{
    g_autofree char *id = options->flags.directory
                              ? cv_session_lookup(options->flags.session, options->flags.directory,
                                                  CV_LOOKUP_TO_RUN, NULL)
                              : NULL;
    g_autofree char *directory = id ? cv_session_lookup_directory(id) : NULL;

    if (directory && g_file_test(directory, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&id);
    return cv_session_lookup(options->flags.session, NULL, CV_LOOKUP_TO_RUN, error);
}

bool cv_open_session_recall(CvOpenSession *opened, CvRunOptions *options, GError **error)
{
    CvRecordQuery openings = {.type = cv_event_kinds[CV_EVENT_SESSION_OPENED].name};

    if (!options->flags.session)
        return true;
    opened->id = find_session(options, error);
    if (!opened->id)
        return false;
    if (!cv_archive_has(opened->id))
        return true; /* The ID names a new session. */
    opened->stored = cv_archive_hold(opened->id, error);
    if (!opened->stored ||
        !cv_database_scan(opened->stored->reader, openings, note_opened, opened, error))
        return false;
    return !opened->earlier || inherit(opened, options, error);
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

bool cv_open_session_was_of_each(const CvOpenSession *opened)
{
    return json_object_get(opened->earlier, "items") != NULL;
}

void cv_open_session_recall_each(const CvOpenSession *opened, CvEach *each)
{
    cv_each_init(each, copy_texts(json_object_get(opened->earlier, "items")),
                 cv_member_text(opened->earlier, "message"),
                 cv_json_get_text(opened->earlier, "attached"));
}

/* Hash the parsed values, so that comments and layout do not change the digest. */
static char *digest_team(const CvTeam *team)
{
    g_autoptr(json_t) values = cv_node_to_json(cv_team_document_root(team));
    g_autofree char *text = cv_json_dump(values);

    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

bool cv_open_session_may_need_trust(const CvOpenSession *opened, const CvRunOptions *options,
                                    const CvTeam *team)
{
    if (!options->path || !options->is_team_found)
        return false;
    if (!opened->earlier || json_object_get(opened->earlier, "is_team_found"))
        return true;

    g_autofree char *digest = digest_team(team);

    return !cv_json_text_is(opened->earlier, "team_digest", digest);
}

static json_t *describe(CvRunOptions *options, const CvSetup *setup, const CvEach *each)
{
    g_autofree char *path = options->path ? g_canonicalize_filename(options->path, NULL) : NULL;
    g_autofree char *digest = digest_team(setup->team);
    g_autofree char *present = resolve_present_directory();
    json_t *details =
        json_pack("{ss ss ss so}", "version", CV_VERSION, "team_digest", digest, "root",
                  setup->root->config->name, "flags", cv_kept_flags_save(&options->flags));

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

bool cv_open_session_complete(CvOpenSession *opened, CvRunOptions *options, const CvSetup *setup,
                              const CvEach *each, GError **error)
{
    if (!opened->stored)
        opened->stored = cv_archive_hold(opened->id, error);
    if (!opened->stored || !cv_restore_check(opened->stored->reader, setup->roster, error))
        return false;
    cv_archive_make_newest(opened->stored);
    opened->details = describe(options, setup, each);
    if (opened->is_served)
        json_object_set_new(opened->details, "is_served", json_true());
    if (opened->earlier && !json_equal(json_object_get(opened->earlier, "team_digest"),
                                       json_object_get(opened->details, "team_digest")))
        warn(opened, "warning: the team has changed since this session last ran; its tasks go on "
                     "with the new one");
    return true;
}

void cv_open_session_clear(CvOpenSession *opened)
{
    cv_archive_release(opened->stored);
    json_decref(opened->earlier);
    json_decref(opened->details);
    g_free(opened->id);
    g_free(opened->warning);
    *opened = (CvOpenSession){0};
}
