#include "runtime/task/task.h"

CvEvent *cv_task_new_record(const CvTask *task, CvEventType type)
{
    CvEvent *record = cv_event_new(type);

    record->session_id = task->tree->session_id;
    record->task_id = task->id;
    record->agent = task->agent->config->name;
    return record;
}

void cv_task_record(CvTask *task, CvEvent *record)
{
    if (task->tree->upstream)
        task->tree->upstream->note(task->tree->upstream, record);
    cv_journal_append(task->tree->journal, record);
    task->tree->apply_record(task, record);
}

bool cv_task_is_working(const CvTask *task)
{
    return task->lifecycle.phase == CV_PHASE_IN_TURN ||
           task->lifecycle.phase == CV_PHASE_BETWEEN_TURNS;
}

bool cv_task_is_ending(const CvTask *task)
{
    return task->lifecycle.phase != CV_PHASE_IDLE && task->lifecycle.outcome != CV_STATUS_COMPLETED;
}

bool cv_task_may_ask(const CvTask *task)
{
    CvAsking asking = task->tree->asking;

    while (task->parent && !task->is_background)
        task = task->parent;
    return asking == CV_ASKING_ALL || (asking == CV_ASKING_ROOT && !task->parent);
}

char *cv_task_scrub(const CvTask *task, const char *text)
{
    return cv_secrets_scrub(task->tree->tools.secrets, text, task->agent->redacts);
}

uint64_t cv_task_runtime_ms(const CvTask *task)
{
    if (task->lifecycle.phase == CV_PHASE_IDLE || task->lifecycle.phase == CV_PHASE_COMMITTING)
        return task->result->runtime_ms;
    return task->result->runtime_ms +
           (task->lifecycle.started_ms > 0 ? uv_now(task->loop) - task->lifecycle.started_ms : 0);
}

void cv_task_fail(CvTask *task, const GError *error)
{
    task->lifecycle.on_failure(task, error);
}

void cv_task_add_resource(CvTask *task, const CvTaskResource *resource)
{
    if (!g_slist_find(task->resources, resource))
        task->resources = g_slist_prepend(task->resources, (void *)resource);
}

CvSlots *cv_task_harness_slots(const CvTask *task)
{
    return task->agent->config->sub_agents->len > 0
               ? &task->tree->services->leader_slots[task->depth]
               : &task->tree->services->harness_slots;
}

const char *cv_task_present_directory(const CvTask *task)
{
    while (task->worktree && !task->has_worktree_on_disk)
        task = task->parent;
    return task->tools->directory;
}
