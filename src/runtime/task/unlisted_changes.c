#include "runtime/task/unlisted_changes.h"

#include <string.h>

#define FACT "may_change_files"

void cv_unlisted_changes_mark(CvEvent *record, CvAccess access)
{
    static const char *const accounted_for[] = {
        "write_file", "edit_file", "fetch", "add_memory", "update_memory", "delete_memory", NULL};

    if (access == CV_ACCESS_READ || access == CV_ACCESS_DELEGATE ||
        g_strv_contains(accounted_for, record->tool.call->name))
        return;
    if (!record->facts)
        record->facts = json_object();
    json_object_set_new(record->facts, FACT, json_true());
}

void cv_unlisted_changes_follow(CvTask *task, const CvEvent *record)
{
    if (record->type != CV_EVENT_TOOL_RESULT)
        return;
    /* A harness runs its commands itself, so they have no mark. */
    if (json_object_get(record->facts, FACT) ||
        (task->agent->driver && strcmp(record->tool.call->name, "shell") == 0))
        task->result->has_unlisted_changes = true;
}
