#include "store/replay.h"

#include <inttypes.h>

typedef struct {
    CvReplay *replay;
    uint64_t last;
    CvVisitFn visit;
    void *user;
    GError **error;
    bool is_sound;
} Pass;

CvReplay cv_replay_start(CvDatabase *database)
{
    CvReplay replay = {.database = database, .tasks = g_hash_table_new(NULL, NULL)};

    g_hash_table_add(replay.tasks, NULL); /* the root */
    return replay;
}

static bool is_in_order(CvReplay *replay, const CvEvent *record)
{
    bool needs_task = record->type == CV_EVENT_TASK_FINISHED ||
                      record->type == CV_EVENT_TASK_STATUS ||
                      record->type == CV_EVENT_TASK_REPORTED;

    if (record->number != replay->count + 1 || (needs_task && !record->task_id))
        return false;
    if (record->type != CV_EVENT_TASK_STARTED)
        return g_hash_table_contains(replay->tasks, record->task_id);
    return replay->count > 0 && g_hash_table_contains(replay->tasks, record->start.parent_id) &&
           g_hash_table_add(replay->tasks, (char *)record->task_id);
}

static bool check_and_visit(CvEvent *record, void *user)
{
    Pass *pass = user;

    if (!is_in_order(pass->replay, record)) {
        pass->is_sound = cv_fail(pass->error, "session %s is damaged at record %" PRIu64,
                                 record->session_id, record->number);
        return false;
    }
    pass->replay->count++;
    return pass->visit(record, pass->user) && record->number < pass->last;
}

bool cv_replay_advance(CvReplay *replay, uint64_t last, CvVisitFn visit, void *user, GError **error)
{
    Pass pass = {replay, last, visit, user, error, .is_sound = true};
    CvRecordQuery query = {.first = replay->count + 1, .omits_text = replay->omits_text};

    return last <= replay->count ||
           (cv_database_scan(replay->database, query, check_and_visit, &pass, error) &&
            pass.is_sound);
}

void cv_replay_clear(CvReplay *replay)
{
    g_clear_pointer(&replay->tasks, g_hash_table_unref);
}
