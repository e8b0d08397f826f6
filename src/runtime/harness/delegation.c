#include "runtime/harness/delegation.h"

#include "base/text.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"
#include "runtime/tools/report_json.h"
#include "runtime/tools/task_tools.h"

struct CvLeading {
    const CvDoorType *door_type;
    CvDoor *door; /* NULL once it has ended */
    CvGuest *guest;
    CvSoon changed;
    CvSoon *on_idle;
};

bool cv_leading_is_wanted(const CvTask *task)
{
    return task->agent->driver && task->agent->config->sub_agents->len > 0;
}

CvSlots *cv_leading_choose_slots(const CvTask *task)
{
    return cv_leading_is_wanted(task) ? &task->tree->leader_slots[task->depth]
                                      : &task->tree->harness_slots;
}

void cv_leading_instruct(GString *instruction, const CvTask *task)
{
    if (!cv_leading_is_wanted(task))
        return;
    cv_text_append_paragraph(instruction,
                             "You lead a team. The tools of the MCP server '" CV_TASK_TOOL_SERVER
                             "' give tasks to its agents.");
    cv_text_append_paragraph(instruction, cv_toolset_background_agents.instruction);
}

void cv_leading_give_notice(CvTask *task)
{
    task->allowance = CV_RESULT_BODY_BYTES;

    g_autofree char *notice = cv_report_notice(task);

    if (!notice)
        return;

    g_autoptr(CvMessage) message = cv_message_new(CV_ROLE_NOTICE, cv_task_scrub(task, notice));

    cv_harness_history_add(&task->harness_history, message->text);
    cv_task_note_message(task, message);
    cv_task_record_reports(g_steal_pointer(&task->new_reports));
}

static void on_change(void *user)
{
    const CvLeading *leading = user;

    if (leading->on_idle)
        cv_soon_schedule(leading->on_idle);
}

CvLeading *cv_leading_new(CvTask *task, GError **error)
{
    CvLeading *leading = g_new(CvLeading, 1);

    *leading = (CvLeading){.door_type = task->tree->door_type,
                           .guest = cv_guest_new(task, &leading->changed)};
    cv_soon_init(&leading->changed, task->step.loop, on_change, leading);
    leading->door = leading->door_type->open(leading->guest, error);
    if (!leading->door)
        g_clear_pointer(&leading, cv_leading_free);
    return leading;
}

const char *const *cv_leading_command(const CvLeading *leading)
{
    return leading->door_type->command(leading->door);
}

void cv_leading_begin(CvLeading *leading, pid_t keeper, CvSoon *on_idle)
{
    leading->on_idle = on_idle;
    leading->door_type->admit(leading->door, keeper);
    cv_guest_admit(leading->guest);
}

void cv_leading_hold(CvLeading *leading)
{
    if (leading)
        cv_guest_hold(leading->guest);
}

void cv_leading_end(CvLeading *leading)
{
    if (leading && leading->door)
        leading->door_type->close(g_steal_pointer(&leading->door));
}

bool cv_leading_is_busy(const CvLeading *leading)
{
    return leading && cv_guest_has_running_calls(leading->guest);
}

void cv_leading_free(CvLeading *leading)
{
    if (!leading)
        return;
    cv_leading_end(leading);
    cv_soon_cancel(&leading->changed);
    cv_guest_free(leading->guest);
    g_free(leading);
}
