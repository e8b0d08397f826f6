#include "runtime/tools/answer_tool.h"

#include "base/json_schema.h"
#include "config/structured_output.h"
#include "runtime/task/task.h"

typedef struct {
    CvTool tool;
    GPtrArray *tools;
} State;

static void start(CvInvocation *invocation)
{
    CvTask *task = invocation->caller;
    g_autoptr(GError) error = NULL;
    g_autofree char *answer = cv_json_dump(invocation->arguments);

    if (task->tool_answer) {
        cv_invocation_fail(invocation, "This reply has already given an answer.");
    } else if (cv_json_schema_check(invocation->tool->schema, invocation->arguments, &error)) {
        task->tool_answer = cv_task_scrub(task, answer);
        cv_invocation_finish(invocation, g_strdup("Answer accepted."), false);
    } else {
        cv_invocation_fail(invocation, "The answer does not fit the schema: %s", error->message);
    }
}

static void *prepare(const CvToolsetSetup *setup, CvDiagnostics *diagnostics G_GNUC_UNUSED)
{
    const CvNode *output = cv_node_get(setup->agent->node, "structured_output");
    const char *description = cv_node_get_text(output, "description");
    State *state = g_new(State, 1);

    state->tool = (CvTool){.name = CV_ANSWER_TOOL,
                           .description = description ? description : "Give your final answer.",
                           .schema = cv_answer_schema(setup->agent),
                           .access = CV_ACCESS_READ,
                           .start = start};
    state->tools = g_ptr_array_new();
    g_ptr_array_add(state->tools, &state->tool);
    return state;
}

static const GPtrArray *list_tools(void *state)
{
    return ((State *)state)->tools;
}

static void free_state(void *data)
{
    State *state = data;

    json_decref(state->tool.schema);
    g_ptr_array_unref(state->tools);
    g_free(state);
}

const CvToolsetType cv_toolset_answer = {
    .name = "structured_output",
    .options = &cv_toolset_shape,
    .instruction = "Give your final answer by calling " CV_ANSWER_TOOL ", not as text.",
    .is_implied = cv_answers_by_tool,
    .prepare = prepare,
    .free = free_state,
    .list_tools = list_tools,
};
