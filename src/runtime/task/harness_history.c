#include "runtime/task/harness_history.h"

#include "base/text.h"

void cv_harness_history_add(CvHarnessHistory *history, const char *message)
{
    if (history->unsaved)
        g_string_append_printf(history->unsaved, "\n\n%s", message);
    else
        history->unsaved = g_string_new(message);
}

void cv_harness_history_settle(CvHarnessHistory *history, const char *session)
{
    if (history->unsaved)
        g_string_free(g_steal_pointer(&history->unsaved), TRUE);
    if (!session)
        return;
    cv_text_assign(&history->session, session);
}

void cv_harness_history_clear(CvHarnessHistory *history)
{
    cv_harness_history_settle(history, NULL);
    g_clear_pointer(&history->session, g_free);
}
