#include "core/event.h"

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

    switch (event->type) {
    case CV_EVENT_MESSAGE:
        cv_message_unref(event->message);
        break;
    case CV_EVENT_TOOL_CALL:
    case CV_EVENT_TOOL_RESULT:
        cv_message_unref(event->tool.request);
        g_clear_pointer(&event->tool.result, cv_message_unref);
        break;
    case CV_EVENT_TOOL_DENIED:
        cv_denial_unref(event->denial);
        break;
    case CV_EVENT_RETRY:
        g_free(event->retry.reason);
        break;
    case CV_EVENT_FALLBACK:
        g_free(event->fallback.reason);
        break;
    case CV_EVENT_COMPACTION:
        g_free(event->compaction.summary);
        break;
    case CV_EVENT_NOTE:
    case CV_EVENT_PAUSED:
        g_free(event->note);
        break;
    case CV_EVENT_QUESTION:
    case CV_EVENT_QUESTION_CLOSED:
    case CV_EVENT_OVERVIEW:
    case CV_EVENT_BUDGET_EXCEEDED:
        json_decref(event->details);
        break;
    case CV_EVENT_TASK_STARTED:
        g_free(event->start.task);
        break;
    case CV_EVENT_TURN_ENDED:
    case CV_EVENT_TASK_FINISHED:
        cv_result_unref(event->result);
        break;
    case CV_EVENT_TEXT:
    case CV_EVENT_REASONING:
    case CV_EVENT_USAGE:
    case CV_EVENT_INTERRUPTED:
    case CV_EVENT_AGENT_SWITCHED:
    case CV_EVENT_MAX_ITERATIONS:
    case CV_EVENT_TURN_STARTED:
    case CV_EVENT_TASK_STATUS:
    case CV_EVENT_TASK_REPORTED:
    case CV_EVENT_SESSION_FINISHED:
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
