#include "runtime/session/resume.h"

#include "core/value_codec.h"
#include "runtime/task/lifecycle.h"
#include "runtime/task/progress.h"
#include "runtime/task/questions.h"
#include "runtime/task/reports.h"
#include "runtime/task/spending.h"
#include "runtime/task/worktree.h"

/* Returns the owned error with which the task failed, or NULL. */
static GError *decode_failure(const CvReplayState *replay)
{
    return cv_error_decode(json_object_get(replay->ending, "error"));
}

static bool is_retryable(const CvTask *task, const CvReplayState *replay, const GError *error)
{
    int iterations = task->agent->config->max_iterations;
    const CvWorktree *worktree = cv_task_own_worktree(task);

    if (cv_account_is_spent(task))
        return false;
    /* A hook that prepares a worktree can fail for lack of room or network too. */
    if (cv_error_code_of(error) == CV_ERROR_WORKTREE || (worktree && !worktree->is_prepared))
        return true;
    if (cv_error_code_of(error) == CV_ERROR_MAX_ITERATIONS)
        return iterations == 0 || iterations > replay->max_iterations;
    return cv_error_code_of(error) == CV_ERROR_MODEL ||
           cv_error_code_is_budget(cv_error_code_of(error));
}

/* A task that ended only because its parent did is revived if its parent is. */
static bool is_revived(const CvTask *task, const CvReplayState *replay, bool retries_failed,
                       GHashTable *revived)
{
    g_autoptr(GError) error = decode_failure(replay);

    if (json_is_true(json_object_get(replay->ending, "by_parent")))
        return g_hash_table_contains(revived, task->parent) && !cv_account_is_spent(task);
    if (json_is_true(json_object_get(replay->ending, "is_suspended")))
        return true;
    return retries_failed && error && is_retryable(task, replay, error);
}

/* The harness is given its instruction again, whether or not the CLI had saved it. */
static void remind_harness(CvTask *task, const CvReplayState *replay)
{
    task->inbox.reminder = g_strconcat(
        "You were interrupted, and a call that was running may or may not have taken effect. Check "
        "what is done already, and then go on with this:\n\n",
        replay->instruction->str, NULL);
    cv_harness_history_settle(&task->harness_history, NULL);
}

/* This happens when the provider withholds a reply, or the model writes prose in place of calling
 * the answer tool. */
static bool has_failed_on_its_answer(const CvTask *task, const CvReplayState *replay)
{
    g_autoptr(GError) error = decode_failure(replay);

    return task->agent->kind != CV_AGENT_HARNESS && replay->has_answered &&
           g_error_matches(error, CV_ERROR, CV_ERROR_MODEL);
}

static void refill_inbox(CvTask *task, const CvReplayState *replay)
{
    /* Post a new request. Otherwise the task would return the rejected answer as its result. */
    if (has_failed_on_its_answer(task, replay))
        cv_task_note_text(task, CV_EVENT_POSTED,
                          "Your last reply could not be used. Give your answer again.");
    if (replay->instruction->len > 0)
        remind_harness(task, replay);
}

static void say_what_was_lost(CvTask *task, const CvReplayState *replay)
{
    cv_task_record(task, cv_task_new_record(task, CV_EVENT_INTERRUPTED));
    if (replay->has_run)
        cv_open_request_write_off(&replay->request, task, "when covey was interrupted");
}

static void reopen(CvTask *task, const CvReplayState *replay, bool goes_on)
{
    cv_task_restore_open(task);
    say_what_was_lost(task, replay);
    if (!goes_on)
        return;
    cv_task_set_status(task, CV_STATUS_QUEUED);
    if (replay->has_run)
        cv_task_set_status(task, CV_STATUS_RUNNING);
}

/* The record lets a later resume tell this from the task being given a new message. */
static void settle_ended(CvTask *task, bool revives)
{
    task->replay.is_revived = revives;
    if (revives)
        cv_task_record(task, cv_task_new_record(task, CV_EVENT_INTERRUPTED));
    else
        cv_transcript_clear(&task->transcript);
    cv_task_queue_report(task);
}

static void close_question(void *number, void *task, void *user G_GNUC_UNUSED)
{
    cv_question_record_closing(task, GPOINTER_TO_INT(number));
}

/* Every task is restored before any of them runs. Returns whether this task is to be resumed. */
static bool put_in_place(CvTask *task, CvReplayState *replay, bool retries_failed,
                         GHashTable *revived)
{
    bool goes_on = replay->ending ? is_revived(task, replay, retries_failed, revived)
                                  : task->replay.is_open || replay->is_late;

    if (goes_on && replay->ending)
        g_hash_table_add(revived, task);
    if (goes_on)
        refill_inbox(task, replay);
    else
        task->inbox.last_dropped = task->inbox.last_posted;
    if (task->replay.is_open)
        reopen(task, replay, goes_on);
    else
        settle_ended(task, goes_on && replay->ending);
    return goes_on || task->replay.is_open;
}

void cv_resume(const CvRestoration *restoration, bool retries_failed)
{
    const CvTree *tree = restoration->tree;
    g_autoptr(GHashTable) revived = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) resumed = g_ptr_array_new();

    g_hash_table_foreach(restoration->open_questions, close_question, NULL);
    for (guint i = 0; i <= tree->tasks->len; i++) {
        CvTask *task = i == 0 ? tree->root : tree->tasks->pdata[i - 1];

        if (put_in_place(task, cv_restoration_replay(restoration, task), retries_failed, revived))
            g_ptr_array_add(resumed, task);
    }
    for (guint i = 0; i < resumed->len; i++) {
        cv_account_update(resumed->pdata[i]);
        cv_task_resume(resumed->pdata[i]);
    }
}
