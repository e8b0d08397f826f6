#include "runtime/harness/hooks.h"

#include <string.h>

#include "runtime/task/hooks.h"

static const CvHook *first_hook(const CvTask *task, CvStage stage, const char *event)
{
    g_autoptr(GPtrArray) hooks = cv_task_select_hooks(task, stage, NULL);

    for (guint i = 0; hooks && i < hooks->len; i++) {
        const CvHook *hook = hooks->pdata[i];

        if (!event || strcmp(hook->event->name, event) == 0)
            return hook;
    }
    return NULL;
}

const CvHook *cv_harness_find_guard(const CvTask *task)
{
    const CvHook *hook = first_hook(task, CV_STAGE_TOOL_INPUT, NULL);

    return hook ? hook : first_hook(task, CV_STAGE_TOOL_GUARD, NULL);
}

bool cv_harness_check_hooks(const CvTask *task, GError **error)
{
    const CvDriver *driver = task->agent->driver;
    const CvHook *transform = first_hook(task, CV_STAGE_TOOL_RESULT, "tool_response_transform");

    if (transform)
        return cv_fail(
            error,
            "%s was not started: its results do not pass through covey, so %s would not bind it",
            driver->name, transform->label);
    return true;
}
