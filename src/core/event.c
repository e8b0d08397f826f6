#include "core/event.h"

/* The columns are name, payload, is_from_workers and is_replayed. */
const CvEventKind cv_event_kinds[CV_EVENT_TYPE_COUNT] = {
    [CV_EVENT_TEXT] = {"text", CV_PAYLOAD_DELTA, true, false},
    [CV_EVENT_REASONING] = {"reasoning", CV_PAYLOAD_DELTA, true, false},
    [CV_EVENT_MESSAGE] = {"message", CV_PAYLOAD_MESSAGE, true, true},
    [CV_EVENT_TOOL_CALL] = {"tool_call", CV_PAYLOAD_TOOL, true, true},
    [CV_EVENT_TOOL_RESULT] = {"tool_result", CV_PAYLOAD_TOOL, true, true},
    [CV_EVENT_TOOL_DENIED] = {"tool_denied", CV_PAYLOAD_DENIAL, true, true},
    [CV_EVENT_USAGE] = {"usage", CV_PAYLOAD_USAGE, true, true},
    [CV_EVENT_RETRY] = {"retry", CV_PAYLOAD_RETRY, true, true},
    [CV_EVENT_FALLBACK] = {"fallback", CV_PAYLOAD_FALLBACK, true, false},
    [CV_EVENT_COMPACTION] = {"compaction", CV_PAYLOAD_COMPACTION, true, true},
    [CV_EVENT_AGENT_SWITCHED] = {"agent_switched", CV_PAYLOAD_PREVIOUS_AGENT, true, true},
    [CV_EVENT_NOTE] = {"note", CV_PAYLOAD_NOTE, true, true},
    [CV_EVENT_PAUSED] = {"paused", CV_PAYLOAD_NOTE, true, true},
    [CV_EVENT_QUESTION] = {"question", CV_PAYLOAD_DETAILS, false, true},
    [CV_EVENT_QUESTION_CLOSED] = {"question_closed", CV_PAYLOAD_DETAILS, true, true},
    [CV_EVENT_OVERVIEW] = {"overview", CV_PAYLOAD_DETAILS, false, false},
    [CV_EVENT_BUDGET_EXCEEDED] = {"budget_exceeded", CV_PAYLOAD_DETAILS, false, false},
    [CV_EVENT_WORKTREE] = {"worktree", CV_PAYLOAD_DETAILS, false, true},
    [CV_EVENT_ATTEMPT] = {"task_attempt", CV_PAYLOAD_DETAILS, false, true},
    [CV_EVENT_INTERRUPTED] = {"interrupted", CV_PAYLOAD_NOTHING, false, true},
    [CV_EVENT_MAX_ITERATIONS] = {"max_iterations", CV_PAYLOAD_MAX_ITERATIONS, true, true},
    [CV_EVENT_TURN_STARTED] = {"turn_started", CV_PAYLOAD_NOTHING, false, true},
    [CV_EVENT_TURN_ENDED] = {"turn_ended", CV_PAYLOAD_RESULT, false, true},
    [CV_EVENT_TASK_STARTED] = {"task_started", CV_PAYLOAD_START, false, true},
    [CV_EVENT_TASK_STATUS] = {"task_status", CV_PAYLOAD_STATUS, true, true},
    [CV_EVENT_TASK_FINISHED] = {"task_finished", CV_PAYLOAD_RESULT, false, true},
    [CV_EVENT_TASK_REPORTED] = {"task_reported", CV_PAYLOAD_NOTHING, false, true},
    [CV_EVENT_POSTED] = {"posted", CV_PAYLOAD_NOTE, false, true},
    [CV_EVENT_REQUEST] = {"request", CV_PAYLOAD_NOTHING, true, true},
    [CV_EVENT_CHECKPOINT] = {"checkpoint", CV_PAYLOAD_NOTHING, true, true},
    [CV_EVENT_FILE_CHANGED] = {"file_changed", CV_PAYLOAD_NOTE, true, true},
    [CV_EVENT_HARNESS_SAVED] = {"harness_saved", CV_PAYLOAD_NOTE, true, true},
    [CV_EVENT_CHARGE] = {"charge", CV_PAYLOAD_DETAILS, false, true},
    [CV_EVENT_QUEUE] = {"queue", CV_PAYLOAD_DETAILS, false, true},
    [CV_EVENT_ENDING] = {"ending", CV_PAYLOAD_DETAILS, true, true},
    [CV_EVENT_SETTING] = {"setting", CV_PAYLOAD_DETAILS, false, true},
    [CV_EVENT_SESSION_OPENED] = {"session_opened", CV_PAYLOAD_DETAILS, false, true},
    [CV_EVENT_SESSION_FINISHED] = {"session_finished", CV_PAYLOAD_USAGE, false, false},
};

CvEvent *cv_event_new(CvEventType type)
{
    CvEvent *event = g_rc_box_new0(CvEvent);

    event->type = type;
    event->time_us = g_get_real_time();
    return event;
}

CvEvent *cv_event_ref(CvEvent *event)
{
    return g_rc_box_acquire(event);
}

static void clear(void *data)
{
    CvEvent *event = data;

    g_free(event->resume_data.call_id);
    g_free(event->resume_data.message);
    g_free(event->resume_data.attempt_id);
    g_free(event->resume_data.mailbox);
    json_decref(event->resume_data.worktree);
    json_decref(event->resume_data.file_versions);
    json_decref(event->resume_data.history);
    switch (cv_event_kinds[event->type].payload) {
    case CV_PAYLOAD_MESSAGE:
        cv_message_unref(event->message);
        break;
    case CV_PAYLOAD_TOOL:
        cv_message_unref(event->tool.request);
        g_clear_pointer(&event->tool.result, cv_message_unref);
        break;
    case CV_PAYLOAD_DENIAL:
        cv_denial_unref(event->denial);
        break;
    case CV_PAYLOAD_RETRY:
        g_free(event->retry.reason);
        break;
    case CV_PAYLOAD_FALLBACK:
        g_free(event->fallback.reason);
        break;
    case CV_PAYLOAD_COMPACTION:
        g_free(event->compaction.summary);
        break;
    case CV_PAYLOAD_NOTE:
        g_free(event->note);
        break;
    case CV_PAYLOAD_DETAILS:
        json_decref(event->details);
        break;
    case CV_PAYLOAD_START:
        g_free(event->start.task);
        break;
    case CV_PAYLOAD_RESULT:
        cv_result_unref(event->result);
        break;
    case CV_PAYLOAD_NOTHING:
    case CV_PAYLOAD_DELTA:
    case CV_PAYLOAD_USAGE:
    case CV_PAYLOAD_PREVIOUS_AGENT:
    case CV_PAYLOAD_MAX_ITERATIONS:
    case CV_PAYLOAD_STATUS:
        break;
    }
}

void cv_event_unref(CvEvent *event)
{
    g_rc_box_release_full(event, clear);
}

GPtrArray *cv_event_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)cv_event_unref);
}

bool cv_listener_is_never_full(CvListener *listener G_GNUC_UNUSED)
{
    return false;
}
