#include "runtime/session/restore_check.h"

#include <inttypes.h>

#include "git/worktree.h"
#include "store/replay.h"

typedef struct {
    const CvRoster *roster;
    GError **error;
    bool is_sound;
} Check;

static bool has_sound_worktree(const CvEvent *record)
{
    const json_t *details =
        record->type == CV_EVENT_WORKTREE ? record->details : record->resume_data.worktree;
    g_autoptr(CvWorktree) worktree = details ? cv_worktree_from_json(details, NULL) : NULL;

    return worktree || !details;
}

static bool check_record(CvEvent *record, void *user)
{
    Check *check = user;
    const CvAgent *agent = cv_roster_find(check->roster, record->agent);

    if (!has_sound_worktree(record))
        check->is_sound = cv_fail(check->error, "session %s is damaged at record %" PRIu64,
                                  record->session_id, record->number);
    else if (!agent || !agent->is_prepared)
        check->is_sound =
            cv_fail(check->error,
                    "session %s used the agent '%s', which this team no longer has or "
                    "its root cannot reach; put it back to resume",
                    record->session_id, record->agent);
    return check->is_sound;
}

bool cv_restore_check(CvDatabase *database, const CvRoster *roster, GError **error)
{
    g_auto(CvReplay) replay = cv_replay_start(database);
    Check check = {.roster = roster, .error = error, .is_sound = true};

    replay.omits_text = true;
    return cv_replay_advance(&replay, CV_REPLAY_ALL, check_record, &check, error) && check.is_sound;
}
