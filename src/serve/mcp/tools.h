/* The tools offered to an external agent over MCP, and the calls they map to. Does no I/O. */
#pragma once

#include "runtime/task/task.h"

typedef struct CvMcpTools CvMcpTools;

/* A tool that gives one agent a message and waits for its answer. */
typedef struct {
    const CvAgentConfig *agent;
    char *name;
} CvAgentTool;

/* Returns an owned array of CvAgentTool: one for `only`, or if that is NULL for every agent. `name`
 * is NULL, or replaces that of `only`. Fails if `name` is not a valid tool name, or two tools would
 * have one name. */
GArray *cv_agent_tools_new(const CvTeam *team, const CvAgentConfig *only, const char *name,
                           GError **error);

/* Returns the owned offer of the tools of `agent`. `agent_tools`, unless NULL, take the place of
 * transfer_task. Both are borrowed as long as the offer. */
CvMcpTools *cv_mcp_tools_new(const CvAgent *agent, const GArray *agent_tools);

/* The borrowed array for `tools/list`. */
json_t *cv_mcp_tools_list(const CvMcpTools *tools);

/* The form of a tool's result. */
typedef enum {
    CV_MCP_RESULT_TEXT,
    CV_MCP_RESULT_RESPONSE, /* of an agent's tool: the text, as structured content too */
    CV_MCP_RESULT_JSON,     /* a structured answer, with the receipt kept separate */
} CvMcpResultForm;

/* The covey call that an external agent's call maps to. */
typedef struct {
    const char *tool;  /* borrowed from the offer; NULL if none has the name */
    json_t *arguments; /* owned; NULL after a failure */
    CvMcpResultForm form;
} CvMcpCall;

/* `arguments` is an object or NULL. Fails with a message for the external agent's model, on an
 * unknown tool or on bad arguments for an agent's tool. `call` is filled in either way. */
bool cv_mcp_tools_translate(const CvMcpTools *tools, const char *name, json_t *arguments,
                            CvMcpCall *call, GError **error);

/* Both return an owned result of `tools/call`. */
json_t *cv_mcp_tools_result(const char *text, CvMcpResultForm form);
json_t *cv_mcp_tools_failure(const char *text);

void cv_mcp_tools_free(CvMcpTools *tools);
