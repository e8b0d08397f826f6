#include "runtime/task/reports.h"

#include "runtime/task/output.h"

void cv_task_set_report_owed(CvTask *task, bool is_owed)
{
    task->reports.is_owed = is_owed;
}

bool cv_task_queue_report(CvTask *task)
{
    if (task->reports.is_owed)
        g_queue_push_tail_link(&task->parent->reports.unreported, &task->reports.link);
    return task->reports.is_owed;
}

void cv_task_unqueue_report(CvTask *task)
{
    if (task->reports.is_owed)
        g_queue_unlink(&task->parent->reports.unreported, &task->reports.link);
}

void cv_task_mark_reported(CvTask *task, const CvTask *viewer)
{
    if (viewer != task->parent || !task->reports.is_owed || !cv_status_is_final(task->status))
        return;
    cv_task_unqueue_report(task);
    task->reports.is_owed = false;
    task->parent->reports.unrecorded = g_slist_prepend(task->parent->reports.unrecorded, task);
}

void cv_task_record_reports(GSList *reports)
{
    g_autoptr(GSList) in_order = g_slist_reverse(reports);

    for (const GSList *link = in_order; link; link = link->next) {
        CvTask *task = link->data;

        /* The task may have been continued since it was reported. */
        if (!task->reports.is_owed)
            cv_task_record(task, cv_task_new_record(task, CV_EVENT_TASK_REPORTED));
    }
}

void cv_task_record_new_reports(CvTask *parent)
{
    cv_task_record_reports(g_steal_pointer(&parent->reports.unrecorded));
}

void cv_task_withdraw_reports(GSList *reports)
{
    g_autoptr(GSList) newest_first = reports;

    for (const GSList *link = newest_first; link; link = link->next) {
        CvTask *task = link->data;

        if (!task->reports.is_owed)
            g_queue_push_head_link(&task->parent->reports.unreported, &task->reports.link);
        task->reports.is_owed = true;
    }
}

void cv_task_finish_call(CvInvocation *invocation, char *text, bool is_error)
{
    invocation->reported = g_steal_pointer(&invocation->caller->reports.unrecorded);
    cv_invocation_finish(invocation, text, is_error);
}

int cv_task_count_view(CvTask *task)
{
    size_t length = cv_task_output_length(task);

    task->reports.views_of_the_same =
        length == task->reports.viewed_length ? task->reports.views_of_the_same + 1 : 1;
    task->reports.viewed_length = length;
    return task->reports.views_of_the_same;
}
