/* What a tool and a toolset are. */
#pragma once

#include "config/schema.h"
#include "policy/action.h"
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
    const CvParameter *parameters;
    CvAccess access;
    bool is_ordered;      /* waits for the ordered calls before it in the same reply */
    bool is_polling;      /* repeating it is no sign of a loop */
    bool fits_own_result; /* to its caller's context, so CV_MAX_RESULT_BYTES does not apply */

    /* Must lead to exactly one cv_invocation_finish, at once or later. */
    void (*start)(CvInvocation *invocation);
} CvTool;

typedef struct {
    const char *name;
    const CvShape *options;     /* an object; see cv_toolset_shape */
    const CvTool *const *tools; /* NULL-terminated */
    const char *instruction;    /* for the system prompt, or NULL */
    bool needs_sub_agents;

    /* Optional. Reports the mistakes in its options that their shape cannot show. */
    void (*check)(const CvNode *options, CvDiagnostics *diagnostics);

    /* Optional. Returns the state that the agent's tasks share, which threads may read. Runs before
     * the session starts, and may read the environment. */
    void *(*prepare)(const CvNode *options, const char *directory, CvDiagnostics *diagnostics);
    void (*free)(void *state);

    /* Optional. The static name of the setting that keeps its tools from `path`, or NULL. */
    const char *(*forbids)(const void *state, const CvActionPath *path);
} CvToolsetType;

/* The keys that every toolset has. A toolset's own table ends with a row that points here. */
extern const CvShape cv_toolset_shape;
