#include "harness/event.h"

void cv_harness_event_free(CvHarnessEvent *news)
{
    g_free(news->id);
    g_free(news->text);
    json_decref(news->calls);
    json_decref(news->question);
    g_free(news);
}
