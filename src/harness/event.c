#include "harness/event.h"

void cv_harness_event_free(CvHarnessEvent *event)
{
    g_free(event->id);
    g_free(event->text);
    json_decref(event->calls);
    json_decref(event->question);
    g_free(event);
}
