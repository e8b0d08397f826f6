#include "harness/event.h"

void cv_news_free(CvNews *news)
{
    g_free(news->id);
    g_free(news->text);
    json_decref(news->calls);
    json_decref(news->question);
    g_free(news);
}
