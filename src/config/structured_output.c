#include "config/structured_output.h"

#include <string.h>

#include "base/json_schema.h"

bool cv_answers_by_tool(const CvAgentConfig *agent)
{
    const char *mode = cv_node_get_text(cv_node_get(agent->node, "structured_output"), "mode");

    return !agent->harness && g_strcmp0(mode, "tool") == 0;
}

json_t *cv_answer_schema(const CvAgentConfig *agent)
{
    return cv_node_to_json(cv_node_get(cv_node_get(agent->node, "structured_output"), "schema"));
}

void cv_answer_schema_check(const CvAgentConfig *agent, CvDiagnostics *diagnostics)
{
    const CvNode *node = cv_node_get(cv_node_get(agent->node, "structured_output"), "schema");
    g_autoptr(json_t) schema = cv_answer_schema(agent);
    const char *type = cv_json_get_text(schema, "type");
    g_autoptr(GError) error = NULL;

    if (!json_is_object(schema))
        return;
    if (!cv_json_schema_validate(schema, &error))
        cv_report_error(diagnostics, node->position, "structured_output: %s", error->message);
    else if (cv_answers_by_tool(agent) && type && strcmp(type, "object") != 0)
        cv_report_error(diagnostics, node->position,
                        "with 'mode: tool' the answer is a call's arguments, so its type must be "
                        "object; make the %s a property of one",
                        type);
}
