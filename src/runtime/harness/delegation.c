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
    return task->agent->driver && task->agent->config->sub_agents->len > 0;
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
    const CvDelegation *leading = user;

    if (leading->on_idle)
        cv_soon_schedule(leading->on_idle);
}

CvDelegation *cv_delegation_new(CvTask *task, GError **error)
{
    CvDelegation *leading = g_new(CvDelegation, 1);

    *leading = (CvDelegation){.tool_socket_type = task->tree->tool_socket_type,
                              .external_agent = cv_external_agent_new(task, &leading->changed)};
    cv_soon_init(&leading->changed, task->loop, on_change, leading);
    leading->tool_socket = leading->tool_socket_type->open(leading->external_agent, error);
    if (!leading->tool_socket)
        g_clear_pointer(&leading, cv_delegation_free);
    return leading;
}

const char *const *cv_delegation_command(const CvDelegation *leading)
{
    return leading->tool_socket_type->command(leading->tool_socket);
}

void cv_delegation_begin(CvDelegation *leading, pid_t keeper, CvSoon *on_idle)
{
    leading->on_idle = on_idle;
    leading->tool_socket_type->admit(leading->tool_socket, keeper);
    cv_external_agent_admit(leading->external_agent);
}

void cv_delegation_hold(CvDelegation *leading)
{
    if (leading)
        cv_external_agent_hold(leading->external_agent);
}

void cv_delegation_end(CvDelegation *leading)
{
    if (leading && leading->tool_socket)
        leading->tool_socket_type->close(g_steal_pointer(&leading->tool_socket));
}

bool cv_delegation_is_busy(const CvDelegation *leading)
{
    return leading && cv_external_agent_has_running_calls(leading->external_agent);
}

void cv_delegation_free(CvDelegation *leading)
{
    if (!leading)
        return;
    cv_delegation_end(leading);
    cv_soon_cancel(&leading->changed);
    cv_external_agent_free(leading->external_agent);
    g_free(leading);
}
