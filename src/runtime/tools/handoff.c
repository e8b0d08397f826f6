#include "runtime/tools/handoff.h"

#include "base/names.h"
#include "config/handoffs.h"
#include "runtime/task/hooks.h"
#include "runtime/task/lifecycle.h"

void cv_task_switch_agent(CvTask *task, const CvAgent *agent, const char *kind)
{
    const char *previous = task->agent->config->name;

    cv_task_notify(task, CV_STAGE_SWITCH, NULL, "{ss ss ss}", "from_agent", previous, "to_agent",
                   agent->config->name, "agent_switch_kind", kind);
    if (task->agent->kind == CV_AGENT_HARNESS || agent->kind == CV_AGENT_HARNESS)
        cv_task_free_runner(task);
    task->successor = NULL;

    CvEvent *record = cv_task_new_record(task, CV_EVENT_AGENT_SWITCHED);

    record->agent = agent->config->name;
    record->previous_agent = previous;
    cv_task_record(task, record);
}

static void start(CvInvocation *invocation)
{
    CvTask *task = invocation->caller;
    const char *name = cv_json_get_text(invocation->arguments, "agent");
    g_autoptr(GPtrArray) choices = cv_handoff_choices(task->agent->config);
    g_autofree char *available = cv_names_join(choices);

    if (!cv_names_contain(choices, name)) {
        cv_invocation_fail(invocation, "agent \"%s\" is not in the handoffs list. Available: %s",
                           name, available);
    } else if (task->successor) {
        cv_invocation_fail(invocation, "This reply has already handed off to %s.",
                           task->successor->config->name);
    } else {
        task->successor = cv_roster_find(task->tree->roster, name);
        cv_invocation_finish(invocation,
                             g_strdup_printf("%s has handed the conversation to %s, which you now "
                                             "are. Go on with your own instructions and tools.",
                                             task->agent->config->name, name),
                             false);
    }
}

static const CvParameter parameters[] = {
    {"agent", CV_PARAMETER_TEXT, true, .description = "The name of the agent to take over."},
    {0},
};

static const CvTool handoff = {
    .name = "handoff",
    .description = "Give the whole conversation to another agent, which goes on in your place.",
    .parameters = parameters,
    .access = CV_ACCESS_READ,
    .start = start,
};

static bool has_choices(const CvAgentConfig *agent)
{
    g_autoptr(GPtrArray) choices = cv_handoff_choices(agent);

    return choices->len > 0;
}

static void *list_choices(const CvToolsetSetup *setup, CvDiagnostics *diagnostics G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) choices = cv_handoff_choices(setup->agent);
    GString *text = g_string_new("You can hand the conversation off to these agents:");

    for (guint i = 0; i < choices->len; i++) {
        const CvAgentConfig *other = cv_team_find(setup->agent->team, choices->pdata[i]);
        g_autofree char *description = g_strstrip(g_strdup(other->description));

        g_string_append_printf(text, "\n- %s%s%s", other->name, *description ? ": " : "",
                               description);
    }
    return g_string_free(text, FALSE);
}

static const char *describe(void *state)
{
    return state;
}

const CvToolsetType cv_toolset_handoff = {
    .name = "handoff",
    .options = &cv_toolset_shape,
    .tools = (const CvTool *const[]){&handoff, NULL},
    .is_implied = has_choices,
    .prepare = list_choices,
    .free = g_free,
    .describe = describe,
};
