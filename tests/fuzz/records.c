/* What a session stores, and all that reads it back and shows it. */
#include <sqlite3.h>

#include "checks.h"
#include "core/record_codec.h"
#include "store/replay.h"
#include "targets.h"
#include "ui/print/export.h"
#include "ui/terminal/model/log_builder.h"

/* Each line of the input is a row, with tabs between its columns from `time_us` on. */
static void store_rows(sqlite3 *writer, const GString *input)
{
    g_auto(GStrv) lines = g_strsplit(input->str, "\n", -1);
    sqlite3_stmt *insert = NULL;

    g_assert_cmpint(sqlite3_exec(writer, "BEGIN; DELETE FROM records", NULL, NULL, NULL), ==, 0);
    sqlite3_prepare_v2(writer,
                       "INSERT INTO records (time_us, type, task, agent, body, text)"
                       " VALUES (?, ?, nullif(?, ''), ?, ?, nullif(?, ''))",
                       -1, &insert, NULL);
    g_assert_nonnull(insert);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) columns = g_strsplit(*line, "\t", sqlite3_bind_parameter_count(insert));

        for (int i = 0; columns[i]; i++)
            sqlite3_bind_text(insert, i + 1, columns[i], -1, SQLITE_STATIC);
        sqlite3_step(insert);
        sqlite3_reset(insert);
        sqlite3_clear_bindings(insert);
    }
    sqlite3_finalize(insert);
    g_assert_cmpint(sqlite3_exec(writer, "COMMIT", NULL, NULL, NULL), ==, 0);
}

static void assert_survives_the_store(const CvEvent *record)
{
    g_autoptr(json_t) body = cv_record_encode(record);
    g_autoptr(CvEvent) again =
        cv_record_decode(cv_event_kinds[record->type].name, body, cv_record_text(record));
    g_autoptr(json_t) body_again = cv_record_encode(again);

    g_assert_true(json_equal(body, body_again));
}

typedef struct {
    CvSessionState state;
    CvExport *markdown;
    CvExport *json;
    CvViewModel view_model;
} Readers;

static bool read_record(CvEvent *record, void *user)
{
    Readers *readers = user;
    const CvSessionStateEntry *entry = cv_session_state_apply(&readers->state, record);

    assert_survives_the_store(record);
    cv_fuzz_assert_json_lines(record);
    cv_fuzz_assert_printable(entry->row->title);
    cv_fuzz_assert_printable(entry->row->activity);
    cv_export_add(readers->markdown, entry, record);
    cv_export_add(readers->json, entry, record);
    cv_log_builder_apply(&readers->view_model, cv_view_model_apply(&readers->view_model, record),
                         record);
    return true;
}

static void finish_export(CvExport *export, bool is_whole, void (*check)(const char *text))
{
    g_autofree char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);

    if (is_whole)
        cv_export_write(export, stream);
    fclose(stream);
    check(text);
    cv_export_free(export);
}

static void read_session(CvDatabase *database)
{
    g_auto(CvReplay) replay = cv_replay_start(database);
    Readers readers;

    cv_session_state_init(&readers.state, "session");
    cv_view_model_init(&readers.view_model);
    readers.markdown = cv_export_new(&readers.state, false);
    readers.json = cv_export_new(&readers.state, true);
    cv_replay_advance(&replay, CV_REPLAY_ALL, read_record, &readers, NULL);
    finish_export(readers.markdown, replay.count > 0, cv_fuzz_assert_printable);
    finish_export(readers.json, replay.count > 0, cv_fuzz_assert_text);
    for (guint i = 0; i < readers.view_model.tasks->len; i++)
        cv_fuzz_assert_log_is_harmless(
            &((const CvTaskCard *)readers.view_model.tasks->pdata[i])->log, 60);
    cv_view_model_clear(&readers.view_model);
    cv_session_state_clear(&readers.state);
}

void cv_fuzz_records(const GString *input)
{
    static CvDatabase *database;
    static sqlite3 *writer;

    if (!database) {
        g_assert_true(cv_database_create("journal.db", NULL));
        g_assert_cmpint(sqlite3_open("journal.db", &writer), ==, SQLITE_OK);
        sqlite3_exec(writer, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
        database = cv_database_open("journal.db", "session", false, NULL);
    }
    store_rows(writer, input);
    read_session(database);
}
