/* What a tool and a toolset are. */
#pragma once

#include "base/op.h"
#include "base/secrets.h"
#include "config/team.h"
#include "policy/policy.h"
#include "tools/parameters.h"

enum {
    /* The middle of a longer result is cut out. */
    CV_MAX_RESULT_BYTES = 50 * 1024,
    /* A tool that limits its own output stops here, leaving room to say how to get the rest. */
    CV_RESULT_BODY_BYTES = 48 * 1024,
};

typedef struct CvInvocation CvInvocation;
typedef struct CvToolContext CvToolContext;

typedef struct {
    const char *name;
    const char *description;
    const CvParameter *parameters; /* if NULL, any JSON object is accepted as arguments */
    json_t *schema;                /* of a tool with no `parameters` */
    CvAccess access;
    bool is_ordered;      /* waits for the ordered calls before it in the same reply */
    bool is_polling;      /* repeating it is no sign of a loop */
    bool is_resumable;    /* continues where it was when it is restarted after a crash */
    bool fits_own_result; /* fits its result to the caller's context; no CV_MAX_RESULT_BYTES */
    bool handles_masks;   /* ensures that no mask in its arguments replaces a secret */

    /* These are set only for the tool of an MCP server. */
    const char *original_name;
    const char *const *rule_names; /* see CvAction */

    /* Must lead to exactly one cv_invocation_finish, at once or later. */
    void (*start)(CvInvocation *invocation);
} CvTool;

/* The inputs of a toolset. The members last as long as the toolset, but the struct does not. */
typedef struct {
    const CvNode *options; /* NULL if the toolset is implied */
    const CvAgentConfig *agent;

    /* These are set only for `prepare`. */
    const char *directory;
    const CvPolicy *policy;
    CvSecrets *secrets;
    GData **shared; /* for what the agents of a team have in common; freed after every state */
} CvToolsetSetup;

typedef enum {
    CV_TOOLSET_IDLE, /* no one has needed it yet */
    CV_TOOLSET_STARTING,
    CV_TOOLSET_READY,
    CV_TOOLSET_RESTARTING, /* it failed, and is started again when it is needed */
    CV_TOOLSET_FAILED,     /* for good */
} CvToolsetState;

/* Its strings are borrowed, and may hold any text. */
typedef struct {
    const char *title;
    CvToolsetState state;
    const char *problem; /* why it is not ready, or NULL */
    const char *remark;  /* why some of its tools are left out, or NULL */
    bool is_required;    /* a task fails rather than go on without it */

    /* Set by the toolbox. */
    bool has_server;
    size_t tool_count;
} CvToolsetStatus;

typedef struct {
    const char *name;
    const CvShape *options;     /* an object; see cv_toolset_shape */
    const CvTool *const *tools; /* NULL-terminated; NULL if it has `list_tools` */
    const char *instruction;    /* for the system prompt, or NULL */
    bool needs_sub_agents;

    /* Optional. Whether an agent has it without naming it. Such a toolset cannot be named. */
    bool (*is_implied)(const CvAgentConfig *agent);

    /* Optional. A mapping that supplies the common keys that `options` lacks, or NULL. */
    const CvNode *(*find_defaults)(const CvTeam *team, const CvNode *options);

    /* Optional. Reports the mistakes in its options that their shape cannot show. */
    void (*check)(const CvToolsetSetup *setup, CvDiagnostics *diagnostics);

    /* Optional. Returns the state that the agent's tasks share, which threads may read. Runs before
     * the session starts, and may read the environment. */
    void *(*prepare)(const CvToolsetSetup *setup, CvDiagnostics *diagnostics);
    void (*free)(void *state);

    /* Optional. For tools and text that depend on the state, from which both are borrowed. */
    const GPtrArray *(*list_tools)(void *state);
    const char *(*describe)(void *state);

    /* A toolset with a server has all three, and any other has none. Before each request, `open`
     * waits for the server, or returns NULL. It must wait if a required server has a problem.
     * `update` then says whether `list_tools` changed. Listed tools live as long as the state. */
    CvOp *(*open)(void *state, const CvToolContext *context, CvDoneFn done, void *user);
    bool (*update)(void *state, const CvToolContext *context);
    CvToolsetStatus (*get_status)(void *state, const CvToolContext *context);

    /* Optional. The static name of the setting that keeps its tools from `path`, or NULL. */
    const char *(*forbids)(const void *state, const CvActionPath *path);

    /* Optional. The borrowed, resolved paths that its tools may read outside the project too. */
    const GPtrArray *(*get_allow_list)(const void *state);

    /* Optional. The borrowed folder, perhaps relative, where a command with no `cwd` runs. */
    const char *(*get_working_dir)(const void *state);
} CvToolsetType;

/* The keys that every toolset has. A toolset's own table ends with a row that points here. */
extern const CvShape cv_toolset_shape;
