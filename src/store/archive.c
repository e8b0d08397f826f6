#include "store/archive.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/process.h"
#include "store/lock.h"

static const char journal_name[] = "journal.db";
static const char lock_name[] = "lock";

char *cv_archive_path(const char *id, const char *file)
{
    return g_build_filename(g_get_user_state_dir(), "covey", "sessions", id, file, NULL);
}

bool cv_archive_has(const char *id)
{
    g_autofree char *path = cv_archive_path(id, journal_name);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool cv_archive_require(const char *id, GError **error)
{
    return cv_archive_has(id) ||
           cv_fail(error, "there is no session %s; 'covey sessions' lists them", id);
}

typedef struct {
    char *id;
    int64_t opened_ns;
} Entry;

static int64_t read_opening_time(const char *id)
{
    g_autofree char *lock = cv_archive_path(id, lock_name);
    g_autofree char *journal = cv_archive_path(id, journal_name);
    struct stat facts = {0};

    if (stat(lock, &facts) != 0)
        stat(journal, &facts);
    return facts.st_mtim.tv_sec * 1000000000LL + facts.st_mtim.tv_nsec;
}

static int newest_first(const void *left, const void *right)
{
    int64_t first = ((const Entry *)left)->opened_ns;
    int64_t second = ((const Entry *)right)->opened_ns;

    return (first < second) - (first > second);
}

GPtrArray *cv_archive_list(void)
{
    g_autofree char *path = cv_archive_path(NULL, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);

    for (const char *id = NULL; folder && (id = g_dir_read_name(folder));) {
        if (cv_archive_has(id))
            g_array_append_vals(entries, &(Entry){g_strdup(id), read_opening_time(id)}, 1);
    }
    g_array_sort(entries, newest_first);
    for (guint i = 0; i < entries->len; i++)
        g_ptr_array_add(ids, g_array_index(entries, Entry, i).id);
    return ids;
}

bool cv_archive_is_live(const char *id)
{
    g_autofree char *path = cv_archive_path(id, lock_name);

    return cv_lock_is_taken(path);
}

CvDatabase *cv_archive_read(const char *id, GError **error)
{
    g_autofree char *path = cv_archive_path(id, journal_name);

    return cv_archive_require(id, error) ? cv_database_open(path, id, false, error) : NULL;
}

/* No process of a killed run may still be running when its tasks are resumed or merged. */
static bool take_locks(CvStoredSession *session, GError **error)
{
    g_autofree char *path = cv_archive_path(session->id, lock_name);

    session->lock = cv_lock_take(path, session->id, error);
    if (session->lock < 0)
        return false;

    int children_lock = cv_lock_take_for_children(path, session->id, error);

    cv_process_set_lock(children_lock);
    return children_lock >= 0;
}

/* The kernel's own time stamps are too coarse to order sessions that start together. */
void cv_archive_make_newest(const CvStoredSession *session)
{
    struct timespec now[2];

    clock_gettime(CLOCK_REALTIME, &now[0]);
    now[1] = now[0];
    futimens(session->lock, now);
}

/* An old file is checked through a connection that cannot change it. */
static bool open_journal(CvStoredSession *session, GError **error)
{
    g_autofree char *path = cv_archive_path(session->id, journal_name);

    session->is_new = !cv_archive_has(session->id);
    if (!session->is_new) {
        g_autoptr(CvDatabase) probe = cv_database_open(path, session->id, false, error);

        if (!probe || !cv_database_verify(probe, error))
            return false;
    } else if (!cv_database_create(path, error)) {
        return false;
    }
    session->writer = cv_database_open(path, session->id, true, error);
    session->reader = session->writer ? cv_database_open(path, session->id, false, error) : NULL;
    return session->reader != NULL;
}

CvStoredSession *cv_archive_hold(const char *id, GError **error)
{
    g_autofree char *fresh = g_uuid_string_random();
    g_autoptr(CvStoredSession) session = g_new(CvStoredSession, 1);

    *session = (CvStoredSession){.id = g_intern_string(id ? id : fresh), .lock = -1};
    session->folder = cv_archive_path(session->id, NULL);
    if (g_mkdir_with_parents(session->folder, 0700) != 0) {
        cv_fail(error,
                "cannot create %s: %s; set XDG_STATE_HOME to a folder that covey can write to",
                session->folder, g_strerror(errno));
        return NULL;
    }
    if (!take_locks(session, error) || !open_journal(session, error))
        return NULL;
    return g_steal_pointer(&session);
}

/* Removes only the session's files. A sub-folder may hold someone's work, so it and `path` stay. */
static bool remove_files(const char *path, GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);

        if (g_unlink(file) != 0 && errno != EISDIR)
            return cv_fail_errno(error, "remove", file);
    }
    g_rmdir(path);
    return true;
}

static bool note_work(CvEvent *record, void *user)
{
    bool *has_work = user;

    *has_work = record->task_id || record->type == CV_EVENT_TURN_STARTED;
    return !*has_work;
}

static bool is_worth_keeping(const CvStoredSession *session)
{
    bool has_work = false;

    if (!session->is_new || !session->reader)
        return cv_archive_has(session->id);
    return !cv_database_scan(session->reader, (CvRecordQuery){0}, note_work, &has_work, NULL) ||
           has_work;
}

void cv_archive_release(CvStoredSession *session)
{
    if (!session)
        return;

    bool is_kept = is_worth_keeping(session);

    cv_database_close(session->reader);
    cv_database_close(session->writer);
    if (session->lock >= 0) {
        if (!is_kept)
            remove_files(session->folder, NULL);
        cv_process_set_lock(-1);
        close(session->lock);
    }
    g_free(session->folder);
    g_free(session);
}

bool cv_archive_delete(const char *id, GError **error)
{
    g_autofree char *folder = cv_archive_path(id, NULL);
    g_autofree char *lock_path = cv_archive_path(id, lock_name);

    if (!cv_archive_require(id, error))
        return false;

    int lock = cv_lock_take(lock_path, id, error);

    if (lock < 0)
        return false;

    bool is_gone = remove_files(folder, error);

    close(lock);
    return is_gone;
}
