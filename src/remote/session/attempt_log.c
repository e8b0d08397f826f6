#include "remote/session/attempt_log.h"

#include <inttypes.h>

#include "base/names.h"
#include "core/value_codec.h"
#include "runtime/task/inbox.h"
#include "runtime/task/progress.h"

static int64_t number_of(const CvEvent *record)
{
    return record ? cv_json_get_integer(record->details, "attempt", 0) : 0;
}

CvEvent *cv_attempt_begin(const CvSessionAttempt *attempt, const CvAttemptHistory *earlier)
{
    CvTask *task = attempt->task;
    CvEvent *record = cv_task_new_record(task, CV_EVENT_ATTEMPT);

    record->details =
        json_pack("{sI ss ss}", "attempt", (json_int_t)number_of(earlier->attempt_record) + 1,
                  "worker", attempt->worker, "state", "began");
    record->resume_data.attempt_id = g_strdup(attempt->attempt_id);
    record->resume_data.mailbox = g_strdup(cv_peer_channel_peer(attempt->channel));
    cv_task_record(task, cv_event_ref(record));
    return record;
}

void cv_attempt_end(CvTask *task, const CvEvent *beginning, const char *state)
{
    CvEvent *record = cv_task_new_record(task, CV_EVENT_ATTEMPT);

    record->details = json_deep_copy(beginning->details);
    record->resume_data.attempt_id = g_strdup(beginning->resume_data.attempt_id);
    record->resume_data.mailbox = g_strdup(beginning->resume_data.mailbox);
    cv_json_set_text(record->details, "state", state);
    cv_task_record(task, record);
}

const char *cv_attempt_id(const CvEvent *record)
{
    return record ? record->resume_data.attempt_id : NULL;
}

const char *cv_attempt_mailbox(const CvEvent *record)
{
    const char *mailbox = cv_attempt_id(record) ? record->resume_data.mailbox : NULL;

    return cv_bus_is_mailbox(mailbox) ? mailbox : NULL;
}

static void note_loss(CvTask *task, const CvEvent *attempt_record, const char *reason)
{
    const char *worker = cv_member_text(attempt_record->details, "worker");
    g_autofree char *remark =
        cv_task_is_ending(task)
            ? g_strdup_printf("the worker %s did not confirm the end of its work (%s); it stops "
                              "that itself as its lease runs out",
                              worker, reason)
            : g_strdup_printf("restarted after attempt %" PRId64 " on the worker %s was lost (%s)",
                              number_of(attempt_record), worker, reason);

    cv_task_note_remark(task, remark);
}

/* A CLI needs no advice here: the retelling of its conversation has the same warning. */
static void note_effects(CvTask *task, const CvAttemptHistory *earlier)
{
    g_autofree char *tools = cv_names_join(earlier->effects);
    g_autofree char *remark = g_strdup_printf(
        "attempt %" PRId64 " had made calls with side effects (%s), which covey does not repeat; "
        "what they did to files is on the worker %s",
        number_of(earlier->attempt_record), tools,
        cv_member_text(earlier->attempt_record->details, "worker"));
    g_autofree char *advice = g_strdup_printf(
        "[covey] You were cut off, and may now be on another machine. What your last calls (%s) "
        "did to files may not be here; what they did elsewhere stands. Check before you go on.",
        tools);

    cv_task_note_remark(task, remark);
    if (task->agent->kind != CV_AGENT_HARNESS && !cv_task_is_ending(task))
        cv_task_post(task, advice);
}

void cv_attempt_write_off(const CvDispatchContext *context, CvTask *task,
                          const CvAttemptHistory *earlier, const char *reason)
{
    const CvEvent *attempt_record = earlier->attempt_record;

    if (!reason && cv_attempt_mailbox(attempt_record))
        cv_peer_channel_disown(context->bus, cv_attempt_mailbox(attempt_record),
                               cv_attempt_id(attempt_record));
    cv_attempt_end(task, attempt_record, "lost");
    note_loss(task, attempt_record, reason ? reason : "the session was interrupted");
    if (earlier->effects->len > 0)
        note_effects(task, earlier);
}
