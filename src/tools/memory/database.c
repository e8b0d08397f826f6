#include "tools/memory/database.h"

#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"

enum {
    LOCK_PAUSE_MS = 10,
    LOCK_TRIES = 1000,
};

struct CvMemories {
    sqlite3 *database;
    char *path;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static bool fail(const CvMemories *memories, GError **error)
{
    return cv_fail(error, "cannot use the memories in %s: %s", memories->path,
                   sqlite3_errmsg(memories->database));
}

static int wait_for_lock(void *gives_up, int tries)
{
    g_usleep(LOCK_PAUSE_MS * G_TIME_SPAN_MILLISECOND);
    return tries < LOCK_TRIES && !*(atomic_bool *)gives_up;
}

/* `values` has an item for each parameter of the statement. A NULL item is SQL's NULL. */
static bool execute(CvMemories *memories, const char *sql, const char *const *values,
                    GError **error)
{
    g_autoptr(sqlite3_stmt) statement = NULL;

    if (sqlite3_prepare_v2(memories->database, sql, -1, &statement, NULL) != SQLITE_OK)
        return fail(memories, error);
    for (int i = 0; values && i < sqlite3_bind_parameter_count(statement); i++)
        sqlite3_bind_text(statement, i + 1, values[i], -1, SQLITE_STATIC);
    return sqlite3_step(statement) == SQLITE_DONE || fail(memories, error);
}

static bool has_categories(CvMemories *memories)
{
    return execute(memories, "SELECT category FROM memories LIMIT 0", NULL, NULL);
}

/* Docker Agent's older files have no categories. Closing the connection undoes a failed start. */
static bool make_table(CvMemories *memories, GError **error)
{
    static const char create[] =
        "CREATE TABLE IF NOT EXISTS memories (id TEXT PRIMARY KEY, created_at TEXT, memory TEXT)";
    static const char widen[] = "ALTER TABLE memories ADD COLUMN category TEXT DEFAULT ''";

    if (has_categories(memories))
        return true;
    return execute(memories, "BEGIN IMMEDIATE", NULL, error) &&
           execute(memories, create, NULL, error) &&
           (has_categories(memories) || execute(memories, widen, NULL, error)) &&
           execute(memories, "COMMIT", NULL, error);
}

CvMemories *cv_memories_open(const char *path, atomic_bool *gives_up, GError **error)
{
    g_autoptr(CvMemories) memories = g_new0(CvMemories, 1);
    g_autofree char *folder = g_path_get_dirname(path);

    memories->path = g_strdup(path);
    if (g_mkdir_with_parents(folder, S_IRWXU) != 0) {
        cv_fail_errno(error, "create", folder);
        return NULL;
    }
    if (sqlite3_open(path, &memories->database) != SQLITE_OK) {
        fail(memories, error);
        return NULL;
    }
    sqlite3_busy_handler(memories->database, wait_for_lock, gives_up);
    return make_table(memories, error) ? g_steal_pointer(&memories) : NULL;
}

char *cv_memories_add(CvMemories *memories, const char *text, const char *category, GError **error)
{
    static const char sql[] = "INSERT INTO memories (id, created_at, memory, category) VALUES "
                              "(?, strftime('%Y-%m-%dT%H:%M:%SZ'), ?, coalesce(?, ''))";
    /* IDs are nanoseconds, as in Docker Agent. The random last digits avoid collisions. */
    g_autofree char *id =
        g_strdup_printf("%" G_GINT64_FORMAT "%03d", g_get_real_time(), g_random_int_range(0, 1000));

    if (!execute(memories, sql, (const char *[]){id, text, category}, error))
        return NULL;
    return g_steal_pointer(&id);
}

static bool check_found(CvMemories *memories, const char *id, GError **error)
{
    return sqlite3_changes(memories->database) > 0 || cv_fail(error, "memory not found: %s", id);
}

bool cv_memories_update(CvMemories *memories, const char *id, const char *text,
                        const char *category, GError **error)
{
    static const char sql[] =
        "UPDATE memories SET memory = ?, category = coalesce(?, category) WHERE id = ?";

    return execute(memories, sql, (const char *[]){text, category, id}, error) &&
           check_found(memories, id, error);
}

bool cv_memories_delete(CvMemories *memories, const char *id, GError **error)
{
    return execute(memories, "DELETE FROM memories WHERE id = ?", &id, error) &&
           check_found(memories, id, error);
}

static json_t *read_row(sqlite3_stmt *statement)
{
    json_t *memory = json_object();

    for (int i = 0; i < sqlite3_column_count(statement); i++)
        cv_json_set_text(memory, sqlite3_column_name(statement, i),
                         (const char *)sqlite3_column_text(statement, i));
    return memory;
}

/* Case is folded here, since SQL's LIKE ignores case only for ASCII. */
static char *fold(const char *text)
{
    return g_utf8_casefold(text ? text : "", -1);
}

static bool is_wanted(const json_t *memory, char *const *words, const char *category)
{
    g_autofree char *text = fold(cv_json_get_text(memory, "memory"));
    g_autofree char *own_category = fold(cv_json_get_text(memory, "category"));

    for (; *words; words++) {
        if (!strstr(text, *words))
            return false;
    }
    return cv_text_is_blank(category) || strcmp(category, own_category) == 0;
}

json_t *cv_memories_find(CvMemories *memories, const char *query, const char *category,
                         GError **error)
{
    static const char sql[] = "SELECT id, created_at, memory, nullif(category, '') AS category "
                              "FROM memories ORDER BY rowid";
    g_autofree char *folded_query = fold(query);
    g_autofree char *folded_category = fold(category);
    g_auto(GStrv) words = g_strsplit_set(folded_query, " \t\r\n", -1);
    g_autoptr(json_t) found = json_array();
    g_autoptr(sqlite3_stmt) statement = NULL;
    int status = sqlite3_prepare_v2(memories->database, sql, -1, &statement, NULL);

    while (statement && (status = sqlite3_step(statement)) == SQLITE_ROW) {
        g_autoptr(json_t) memory = read_row(statement);

        if (is_wanted(memory, words, folded_category))
            json_array_append(found, memory);
    }
    if (status == SQLITE_DONE)
        return g_steal_pointer(&found);
    fail(memories, error);
    return NULL;
}

void cv_memories_close(CvMemories *memories)
{
    sqlite3_close(memories->database);
    g_free(memories->path);
    g_free(memories);
}
