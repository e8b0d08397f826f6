#include "runtime/task/reports.h"

#include "runtime/task/output.h"

void cv_task_mark_reported(CvTask *task, const CvTask *viewer)
{
    if (viewer != task->parent || !task->owes_report || !cv_status_is_final(task->status))
        return;
    task->owes_report = false;
    g_queue_unlink(&task->parent->unreported, &task->unreported_link);
    task->parent->new_reports = g_slist_prepend(task->parent->new_reports, task);
}

void cv_task_record_reports(GSList *reports)
{
    g_autoptr(GSList) in_order = g_slist_reverse(reports);

    for (const GSList *link = in_order; link; link = link->next) {
        CvTask *task = link->data;

        /* It may have been continued since. */
        if (!task->owes_report)
            cv_task_record(task, cv_task_new_record(task, CV_EVENT_TASK_REPORTED));
    }
}

void cv_task_withdraw_reports(GSList *reports)
{
    g_autoptr(GSList) newest_first = reports;

    for (const GSList *link = newest_first; link; link = link->next) {
        CvTask *task = link->data;

        if (!task->owes_report)
            g_queue_push_head_link(&task->parent->unreported, &task->unreported_link);
        task->owes_report = true;
    }
}

void cv_task_finish_call(CvInvocation *invocation, char *text, bool is_error)
{
    invocation->reported = g_steal_pointer(&invocation->caller->new_reports);
    cv_invocation_finish(invocation, text, is_error);
}

int cv_task_count_view(CvTask *task)
{
    size_t length = cv_task_output_length(task);

    task->views_of_the_same = length == task->viewed_length ? task->views_of_the_same + 1 : 1;
    task->viewed_length = length;
    return task->views_of_the_same;
}
