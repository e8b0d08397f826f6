#include "runtime/harness/delegation.h"

#include "base/text.h"
#include "runtime/task/progress.h"
#include "runtime/task/reports.h"
#include "runtime/tools/report_json.h"
#include "runtime/tools/task_tools.h"

struct CvDelegation {
    const CvToolSocketType *tool_socket_type;
    CvToolSocket *tool_socket; /* NULL once it has ended */
    CvExternalAgent *external_agent;
    CvSoon changed;
    CvSoon *on_idle;
};

bool cv_delegation_is_wanted(const CvTask *task)
{
    return task->agent->kind == CV_AGENT_HARNESS && task->agent->config->sub_agents->len > 0;
}

void cv_delegation_instruct(GString *instruction, const CvTask *task)
{
    if (!cv_delegation_is_wanted(task))
        return;
    cv_text_append_paragraph(instruction,
                             "You lead a team. The tools of the MCP server '" CV_TASK_TOOL_SERVER
                             "' give tasks to its agents.");
    cv_text_append_paragraph(instruction, cv_toolset_background_agents.instruction);
}

void cv_delegation_give_notice(CvTask *task)
{
    task->result_bytes_left = CV_RESULT_BODY_BYTES;

    g_autofree char *notice = cv_report_notice(task);

    if (!notice)
        return;

    g_autoptr(CvMessage) message = cv_message_new(CV_ROLE_NOTICE, cv_task_scrub(task, notice));

    cv_task_note_message(task, message);
    cv_task_record_new_reports(task);
}

static void on_change(void *user)
{
    const CvDelegation *delegation = user;

    if (delegation->on_idle)
        cv_soon_schedule(delegation->on_idle);
}

CvDelegation *cv_delegation_new(CvTask *task, GError **error)
{
    CvDelegation *delegation = g_new(CvDelegation, 1);

    *delegation =
        (CvDelegation){.tool_socket_type = task->tree->services->tool_socket_type,
                       .external_agent = cv_external_agent_new(task, &delegation->changed)};
    cv_soon_init(&delegation->changed, task->loop, on_change, delegation);
    delegation->tool_socket = delegation->tool_socket_type->open(delegation->external_agent, error);
    if (!delegation->tool_socket)
        g_clear_pointer(&delegation, cv_delegation_free);
    return delegation;
}

const char *const *cv_delegation_command(const CvDelegation *delegation)
{
    return delegation->tool_socket_type->command(delegation->tool_socket);
}

void cv_delegation_begin(CvDelegation *delegation, pid_t keeper, CvSoon *on_idle)
{
    delegation->on_idle = on_idle;
    delegation->tool_socket_type->admit(delegation->tool_socket, keeper);
    cv_external_agent_admit(delegation->external_agent);
}

void cv_delegation_hold(CvDelegation *delegation)
{
    if (delegation)
        cv_external_agent_hold(delegation->external_agent);
}

void cv_delegation_end(CvDelegation *delegation)
{
    if (delegation && delegation->tool_socket)
        delegation->tool_socket_type->close(g_steal_pointer(&delegation->tool_socket));
}

bool cv_delegation_is_busy(const CvDelegation *delegation)
{
    return delegation && cv_external_agent_has_running_calls(delegation->external_agent);
}

void cv_delegation_free(CvDelegation *delegation)
{
    if (!delegation)
        return;
    cv_delegation_end(delegation);
    cv_soon_cancel(&delegation->changed);
    cv_external_agent_free(delegation->external_agent);
    g_free(delegation);
}
