#include "runtime/unlisted_changes.h"

#define FACT "may_change_files"

void cv_unlisted_changes_mark(const CvTask *task, CvEvent *record)
{
    static const char *const accounted_for[] = {
        "write_file", "edit_file", "fetch", "add_memory", "update_memory", "delete_memory", NULL};

    /* A call needs a sync if it is about to run and does more than read. */
    if (record->type != CV_EVENT_TOOL_CALL || !record->needs_sync ||
        g_strv_contains(accounted_for, record->tool.call->name))
        return;

    const CvTool *tool = cv_toolbox_find(task->agent->toolbox, record->tool.call->name);

    if (tool && tool->access == CV_ACCESS_DELEGATE)
        return;
    if (!record->facts)
        record->facts = json_object();
    json_object_set_new(record->facts, FACT, json_true());
}

void cv_unlisted_changes_follow(CvTask *task, const CvEvent *record)
{
    if (record->type == CV_EVENT_TOOL_CALL && json_object_get(record->facts, FACT))
        task->result->has_unlisted_changes = true;
}
