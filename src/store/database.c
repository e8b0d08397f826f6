#include "store/database.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#include "core/record_codec.h"

enum {
    APPLICATION_ID = 0x636f7679, /* "covy" */
    BUSY_TIMEOUT_MS = 5000,
};

/* Each migration turns the previous format into the next, so a format's version is its position in
 * this list. A row that has been released must never change. */
static const char *const migrations[] = {
    /* The long text is last, so that reading the other columns does not touch its pages. */
    "CREATE TABLE records (number INTEGER PRIMARY KEY, time_us INTEGER NOT NULL,"
    " type TEXT NOT NULL, task TEXT, agent TEXT NOT NULL, body TEXT NOT NULL, text TEXT)",
};

/* These are in the table's order, which every statement on whole rows follows. */
typedef enum {
    COLUMN_NUMBER,
    COLUMN_TIME,
    COLUMN_TYPE,
    COLUMN_TASK,
    COLUMN_AGENT,
    COLUMN_BODY,
    COLUMN_TEXT,
} Column;

struct CvDatabase {
    sqlite3 *connection;
    char *path;
    const char *session_id;
    sqlite3_stmt *insert;
    bool syncs; /* whether the connection is set to sync each commit */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static bool fail(const CvDatabase *database, const char *verb, GError **error)
{
    int code = sqlite3_errcode(database->connection);
    int cause = sqlite3_system_errno(database->connection);
    bool has_cause = cause != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);

    return cv_fail(error, "cannot %s %s: %s", verb, database->path,
                   has_cause ? g_strerror(cause) : sqlite3_errmsg(database->connection));
}

static bool execute(const CvDatabase *database, const char *statements, GError **error)
{
    return sqlite3_exec(database->connection, statements, NULL, NULL, NULL) == SQLITE_OK ||
           fail(database, "write to", error);
}

static sqlite3_stmt *prepare(const CvDatabase *database, const char *text)
{
    sqlite3_stmt *statement = NULL;

    sqlite3_prepare_v2(database->connection, text, -1, &statement, NULL);
    return statement;
}

static bool query_integer(const CvDatabase *database, const char *text, int64_t *value,
                          GError **error)
{
    g_autoptr(sqlite3_stmt) statement = prepare(database, text);

    if (!statement || sqlite3_step(statement) != SQLITE_ROW)
        return fail(database, "read", error);
    *value = sqlite3_column_int64(statement, 0);
    return true;
}

static CvDatabase *connect_to(const char *path, int flags, GError **error)
{
    g_autoptr(CvDatabase) database = g_new0(CvDatabase, 1);

    database->path = g_strdup(path);
    if (sqlite3_open_v2(path, &database->connection, flags | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK) {
        fail(database, "open", error);
        return NULL;
    }
    sqlite3_busy_timeout(database->connection, BUSY_TIMEOUT_MS);
    return g_steal_pointer(&database);
}

static bool migrate(const CvDatabase *database, size_t version, GError **error)
{
    for (; version < G_N_ELEMENTS(migrations); version++) {
        g_autofree char *step = g_strdup_printf("BEGIN; %s; PRAGMA user_version = %zu; COMMIT",
                                                migrations[version], version + 1);

        if (!execute(database, step, error))
            return false;
    }
    return true;
}

/* SQLite gives its other files the mode of this one. Nothing is synced until there is something to
 * lose, as a run's first request waits for this function. */
static bool fill_new_file(const char *path, GError **error)
{
    g_autofree char *opening = g_strdup_printf(
        "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; PRAGMA application_id = %d",
        APPLICATION_ID);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    if (descriptor < 0)
        return cv_fail_errno(error, "create", path);
    close(descriptor);

    g_autoptr(CvDatabase) database = connect_to(path, SQLITE_OPEN_READWRITE, error);

    return database && execute(database, opening, error) && migrate(database, 0, error) &&
           execute(database, "PRAGMA journal_mode = WAL", error);
}

bool cv_database_create(const char *path, GError **error)
{
    g_autofree char *draft = g_strconcat(path, ".new", NULL);

    return fill_new_file(draft, error) &&
           (rename(draft, path) == 0 || cv_fail_errno(error, "create", path));
}

static bool read_version(const CvDatabase *database, int64_t *version, GError **error)
{
    int64_t application = 0;

    if (!query_integer(database, "PRAGMA application_id", &application, error) ||
        !query_integer(database, "PRAGMA user_version", version, error))
        return false;
    if (application != APPLICATION_ID || *version < 1)
        return cv_fail(error, "cannot read %s: it is not a covey session", database->path);
    return *version <= (int64_t)G_N_ELEMENTS(migrations) ||
           cv_fail(error,
                   "cannot read %s: its format is version %" PRId64 ", and this covey knows up to "
                   "%zu; use a newer covey",
                   database->path, *version, G_N_ELEMENTS(migrations));
}

static bool make_writable(CvDatabase *database, int64_t version, GError **error)
{
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    if (!execute(database, "PRAGMA synchronous = NORMAL", error) ||
        !migrate(database, (size_t)version, error))
        return false;
    database->insert = prepare(database, "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)");
    return database->insert || fail(database, "write to", error);
}

CvDatabase *cv_database_open(const char *path, const char *session_id, bool is_writable,
                             GError **error)
{
    g_autoptr(CvDatabase) database =
        connect_to(path, is_writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY, error);
    int64_t version = 0;

    if (!database)
        return NULL;
    database->session_id = g_intern_string(session_id);
    /* Closing would checkpoint, and so write to a file that may turn out not to be covey's. */
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (!read_version(database, &version, error) ||
        (is_writable && !make_writable(database, version, error)))
        return NULL;
    /* Records are written once and seldom read, so a larger cache would only take memory. */
    execute(database, "PRAGMA cache_size = -512", NULL);
    return g_steal_pointer(&database);
}

bool cv_database_verify(CvDatabase *database, GError **error)
{
    int64_t faults = 0;

    return query_integer(database,
                         "SELECT count(*) FROM pragma_quick_check WHERE quick_check != 'ok'",
                         &faults, error) &&
           (faults == 0 || cv_fail(error, "cannot read %s: it is damaged", database->path));
}

uint64_t cv_database_last_number(CvDatabase *database)
{
    int64_t number = 0;

    query_integer(database, "SELECT max(number) FROM records", &number, NULL);
    return (uint64_t)number;
}

/* SQLite counts parameters from 1. */
static int parameter_of(Column column)
{
    return (int)column + 1;
}

static void bind_text(sqlite3_stmt *statement, Column column, const char *text)
{
    sqlite3_bind_text(statement, parameter_of(column), text, -1, SQLITE_STATIC);
}

static bool insert(const CvDatabase *database, const CvEvent *record, GString *buffer,
                   GError **error)
{
    sqlite3_stmt *statement = database->insert;
    g_autoptr(json_t) body = cv_record_encode(record);

    cv_json_append(g_string_truncate(buffer, 0), body);
    sqlite3_bind_int64(statement, parameter_of(COLUMN_NUMBER), (int64_t)record->number);
    sqlite3_bind_int64(statement, parameter_of(COLUMN_TIME), record->time_us);
    bind_text(statement, COLUMN_TYPE, cv_event_kinds[record->type].name);
    bind_text(statement, COLUMN_TASK, record->task_id);
    bind_text(statement, COLUMN_AGENT, record->agent);
    sqlite3_bind_text64(statement, parameter_of(COLUMN_BODY), buffer->str, buffer->len,
                        SQLITE_STATIC, SQLITE_UTF8);
    bind_text(statement, COLUMN_TEXT, cv_record_text(record));

    bool is_done = sqlite3_step(statement) == SQLITE_DONE || fail(database, "write to", error);

    sqlite3_reset(statement);
    return is_done;
}

static bool choose_sync(CvDatabase *database, const GPtrArray *records, GError **error)
{
    bool syncs = false;

    for (guint i = 0; i < records->len; i++)
        syncs |= ((const CvEvent *)records->pdata[i])->needs_sync;
    if (syncs == database->syncs)
        return true;
    database->syncs = syncs;
    return execute(database, syncs ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL",
                   error);
}

bool cv_database_append(CvDatabase *database, const GPtrArray *records, GError **error)
{
    g_autoptr(GString) buffer = g_string_new(NULL);
    bool is_sound = choose_sync(database, records, error) && execute(database, "BEGIN", error);

    for (guint i = 0; is_sound && i < records->len; i++)
        is_sound = insert(database, records->pdata[i], buffer, error);
    if (is_sound && execute(database, "COMMIT", error))
        return true;
    execute(database, "ROLLBACK", NULL);
    return false;
}

/* Returns the owned text of a column, repaired to UTF-8, or NULL. */
static char *read_column(sqlite3_stmt *row, Column column)
{
    const char *text = (const char *)sqlite3_column_text(row, (int)column);

    return text ? g_utf8_make_valid(text, -1) : NULL;
}

static json_t *read_body(sqlite3_stmt *row)
{
    const char *source = (const char *)sqlite3_column_text(row, COLUMN_BODY);
    size_t length = (size_t)sqlite3_column_bytes(row, COLUMN_BODY);

    return source ? cv_json_parse(source, length, NULL) : NULL;
}

/* Returns the owned record, or NULL if the row is damaged. */
static CvEvent *decode_row(const CvDatabase *database, sqlite3_stmt *row)
{
    g_autofree char *type = read_column(row, COLUMN_TYPE);
    g_autofree char *task = read_column(row, COLUMN_TASK);
    g_autofree char *agent = read_column(row, COLUMN_AGENT);
    g_autofree char *text = read_column(row, COLUMN_TEXT);
    g_autoptr(json_t) body = read_body(row);

    if (!type || !agent || !json_is_object(body))
        return NULL;

    CvEvent *record = cv_record_decode(type, body, text);

    if (!record)
        return NULL;
    record->number = (uint64_t)sqlite3_column_int64(row, COLUMN_NUMBER);
    record->time_us = sqlite3_column_int64(row, COLUMN_TIME);
    record->session_id = database->session_id;
    record->task_id = g_intern_string(task);
    record->agent = g_intern_string(agent);
    return record;
}

/* Returns an owned statement that borrows the texts of `query`, or NULL. */
static sqlite3_stmt *select_rows(const CvDatabase *database, const CvRecordQuery *query)
{
    sqlite3_stmt *rows =
        prepare(database, "SELECT number, time_us, type, task, agent, body,"
                          " CASE WHEN NOT ?1 OR type IN ('task_started', 'posted') THEN text END"
                          " FROM records WHERE number BETWEEN ?2 AND ?3 AND (NOT ?4 OR task IS ?5)"
                          " AND (?6 IS NULL OR type = ?6) ORDER BY number");

    if (!rows)
        return NULL;
    sqlite3_bind_int(rows, 1, query->omits_text);
    sqlite3_bind_int64(rows, 2, (int64_t)query->first);
    sqlite3_bind_int64(rows, 3, query->last > 0 ? (int64_t)query->last : INT64_MAX);
    sqlite3_bind_int(rows, 4, query->is_of_one_task);
    sqlite3_bind_text(rows, 5, query->task_id, -1, SQLITE_STATIC);
    sqlite3_bind_text(rows, 6, query->type, -1, SQLITE_STATIC);
    return rows;
}

bool cv_database_scan(CvDatabase *database, CvRecordQuery query, CvVisitFn visit, void *user,
                      GError **error)
{
    g_autoptr(sqlite3_stmt) rows = select_rows(database, &query);
    int status = SQLITE_ERROR;

    if (!rows)
        return fail(database, "read", error);
    while ((status = sqlite3_step(rows)) == SQLITE_ROW) {
        g_autoptr(CvEvent) record = decode_row(database, rows);

        if (!record)
            return cv_fail(error, "cannot read %s: record %lld is damaged", database->path,
                           sqlite3_column_int64(rows, COLUMN_NUMBER));
        if (!visit(record, user))
            return true;
    }
    return status == SQLITE_DONE || fail(database, "read", error);
}

char *cv_database_read_text(CvDatabase *database, uint64_t number, size_t limit)
{
    sqlite3_blob *blob = NULL;

    if (sqlite3_blob_open(database->connection, "main", "records", "text", (int64_t)number, 0,
                          &blob) != SQLITE_OK)
        return NULL;

    size_t length = MIN((size_t)sqlite3_blob_bytes(blob), limit);
    g_autofree char *text = g_malloc(length + 1);
    int status = sqlite3_blob_read(blob, text, (int)length, 0);

    sqlite3_blob_close(blob);
    text[length] = '\0';
    return status == SQLITE_OK ? g_steal_pointer(&text) : NULL;
}

void cv_database_close(CvDatabase *database)
{
    if (!database)
        return;
    sqlite3_finalize(database->insert);
    sqlite3_close(database->connection);
    g_free(database->path);
    g_free(database);
}
