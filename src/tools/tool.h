/* What a tool and a toolset are. */
#pragma once

#include "base/secrets.h"
#include "config/team.h"
#include "policy/policy.h"
#include "tools/parameters.h"

enum {
    /* The middle of a longer result is cut out. */
    CV_MAX_RESULT_BYTES = 50 * 1024,
    /* Where a tool stops by itself, which leaves room to say how to get the rest. */
    CV_RESULT_BODY_BYTES = 48 * 1024,
};

typedef struct CvInvocation CvInvocation;

typedef struct {
    const char *name;
    const char *description;
    const CvParameter *parameters; /* or NULL, and then any JSON object passes for arguments */
    json_t *schema;                /* of a tool with no `parameters` */
    CvAccess access;
    bool is_ordered;      /* waits for the ordered calls before it in the same reply */
    bool is_polling;      /* repeating it is no sign of a loop */
    bool fits_own_result; /* to its caller's context, so CV_MAX_RESULT_BYTES does not apply */

    /* Must lead to exactly one cv_invocation_finish, at once or later. */
    void (*start)(CvInvocation *invocation);
} CvTool;

/* What a toolset is made from. All of it lasts as long as the toolset, but the struct does not. */
typedef struct {
    const CvNode *options; /* NULL if the toolset is implied */
    const CvAgentConfig *agent;

    /* Only when it is prepared. */
    const char *directory;
    const CvPolicy *policy;
    CvSecrets *secrets;
    GData **shared; /* for what the agents of a team have in common; freed after every state */
} CvToolsetSetup;

typedef struct {
    const char *name;
    const CvShape *options;     /* an object; see cv_toolset_shape */
    const CvTool *const *tools; /* NULL-terminated; NULL if it has `list_tools` */
    const char *instruction;    /* for the system prompt, or NULL */
    bool needs_sub_agents;

    /* Optional. Whether an agent has it without naming it. Such a toolset cannot be named. */
    bool (*is_implied)(const CvAgentConfig *agent);

    /* Optional. Reports the mistakes in its options that their shape cannot show. */
    void (*check)(const CvToolsetSetup *setup, CvDiagnostics *diagnostics);

    /* Optional. Returns the state that the agent's tasks share, which threads may read. Runs before
     * the session starts, and may read the environment. */
    void *(*prepare)(const CvToolsetSetup *setup, CvDiagnostics *diagnostics);
    void (*free)(void *state);

    /* Optional. For tools and text that depend on the state, from which both are borrowed. */
    const GPtrArray *(*list_tools)(void *state);
    const char *(*describe)(void *state);

    /* Optional. The static name of the setting that keeps its tools from `path`, or NULL. */
    const char *(*forbids)(const void *state, const CvActionPath *path);
} CvToolsetType;

/* The keys that every toolset has. A toolset's own table ends with a row that points here. */
extern const CvShape cv_toolset_shape;
