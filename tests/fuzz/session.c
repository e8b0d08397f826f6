/* What a session stores and sends, and how that is shown. */
#include <sqlite3.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "core/record_codec.h"
#include "serve/control_codec.h"
#include "store/replay.h"
#include "targets.h"
#include "ui/event_json.h"
#include "ui/export.h"
#include "ui/terminal/entry_layout.h"
#include "ui/terminal/markdown.h"
#include "ui/terminal/narration.h"
#include "ui/terminal/strokes.h"

static void assert_page_is_harmless(const CvPage *page)
{
    for (int row = 0; row < cv_page_height(page); row++) {
        const CvLine *line = cv_page_line(page, row);

        for (guint i = 0; i < line->len; i++) {
            gunichar character = g_array_index(line, CvGlyph, i).character;

            g_assert_true(character == '\t' || !cv_text_is_control(character));
        }
    }
}

static void lay_out_log(const CvLog *log, int width)
{
    for (size_t number = log->first; number < cv_log_end(log); number++) {
        g_autoptr(CvPage) page = cv_entry_lay_out(log, number, width, number % 2);

        assert_page_is_harmless(page);
    }
}

static void on_stroke(const CvStroke *stroke, void *user G_GNUC_UNUSED)
{
    cv_fuzz_assert_text(stroke->text);
}

/* The input is also taken as keys, which are the other bytes that a terminal UI must read. */
void cv_fuzz_markdown(const GString *input)
{
    g_autoptr(CvPage) page = cv_page_new(1 + (int)(input->len % 90));
    g_autofree char *text = g_utf8_make_valid(input->str, -1);
    CvStrokeReader *keys = cv_stroke_reader_new(on_stroke, NULL);
    CvLog log;

    cv_markdown_lay_out(page, input->str, input->len);
    assert_page_is_harmless(page);

    /* Repeated until it is long enough to be split. */
    cv_log_init(&log, G_MAXINT);
    for (int count = 0; *text && count < 4; count++)
        cv_log_stream(&log, CV_ENTRY_REPLY, text, strlen(text));
    if (cv_log_end(&log) > 1)
        lay_out_log(&log, 80);
    cv_log_clear(&log);

    cv_stroke_reader_feed(keys, input->str, input->len);
    cv_stroke_reader_give_up(keys);
    cv_stroke_reader_free(keys);
}

static void assert_is_json_lines(const CvEvent *event)
{
    g_autoptr(GString) out = g_string_new(NULL);

    cv_event_append_json(out, event);
    for (const char *line = out->str; *line; line = strchr(line, '\n') + 1) {
        g_autoptr(json_t) value = json_loadb(line, strcspn(line, "\n"), JSON_ALLOW_NUL, NULL);

        g_assert_true(json_is_object(value));
    }
}

void cv_fuzz_control(const GString *input)
{
    g_autoptr(json_t) message = cv_json_parse(input->str, input->len, NULL);
    CvCommand command = {0};
    CvCommand command_again = {0};
    CvEvent delta = {0};
    CvEvent delta_again = {0};

    if (cv_control_decode_command(message, &command, NULL)) {
        g_autoptr(json_t) sent = cv_control_encode_command(&command, 1);

        g_assert_true(cv_control_decode_command(sent, &command_again, NULL));
        g_assert_cmpint(command.type, ==, command_again.type);
        g_assert_cmpint(command.question, ==, command_again.question);
        g_assert_cmpstr(command.task_id, ==, command_again.task_id);
        g_assert_cmpstr(command.text, ==, command_again.text);
    }
    if (cv_control_decode_delta(message, &delta)) {
        g_autoptr(json_t) sent = cv_control_encode_delta(&delta);

        /* Borrowed: a name that was interned would be kept for good. */
        g_assert_true(delta.task_id == cv_json_get_text(message, "task"));
        g_assert_true(cv_control_decode_delta(sent, &delta_again));
        g_assert_cmpstr(delta.delta.text, ==, delta_again.delta.text);
        delta.session_id = "session";
        assert_is_json_lines(&delta);
    }
}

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
    CvLedger ledger;
    CvExport *markdown;
    CvExport *json;
    CvScene scene;
} Readers;

static bool read_record(CvEvent *record, void *user)
{
    Readers *readers = user;
    const CvLedgerEntry *entry = cv_ledger_apply(&readers->ledger, record);

    assert_survives_the_store(record);
    assert_is_json_lines(record);
    cv_fuzz_assert_printable(entry->row->title);
    cv_fuzz_assert_printable(entry->row->activity);
    cv_export_add(readers->markdown, entry, record);
    cv_export_add(readers->json, entry, record);
    cv_narrate(&readers->scene, cv_scene_apply(&readers->scene, record), record);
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

    cv_ledger_init(&readers.ledger, "session");
    cv_scene_init(&readers.scene);
    readers.markdown = cv_export_new(&readers.ledger, false);
    readers.json = cv_export_new(&readers.ledger, true);
    cv_replay_advance(&replay, CV_REPLAY_ALL, read_record, &readers, NULL);
    finish_export(readers.markdown, replay.count > 0, cv_fuzz_assert_printable);
    finish_export(readers.json, replay.count > 0, cv_fuzz_assert_text);
    for (guint i = 0; i < readers.scene.tasks->len; i++)
        lay_out_log(&((const CvTaskCard *)readers.scene.tasks->pdata[i])->log, 60);
    cv_scene_clear(&readers.scene);
    cv_ledger_clear(&readers.ledger);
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
