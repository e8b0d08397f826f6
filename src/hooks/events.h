/* The moments at which a team file can run hooks. */
#pragma once

#include <stdbool.h>

/* Where the runtime runs hooks. Events that always come together share a stage. */
typedef enum {
    /* These stages have a tool. Their hooks also apply to the tasks below the agent. */
    CV_STAGE_TOOL_INPUT,
    CV_STAGE_TOOL_GUARD,
    CV_STAGE_PERMISSION,
    CV_STAGE_TOOL_RESULT,

    CV_STAGE_DECISION,
    CV_STAGE_SESSION_START,
    CV_STAGE_SESSION_END,
    CV_STAGE_PROMPT,
    CV_STAGE_STEERING,
    CV_STAGE_FOLLOW_UP,
    CV_STAGE_REQUEST,
    CV_STAGE_REPLY,
    CV_STAGE_STEP_END,
    CV_STAGE_STOP,
    CV_STAGE_CHILD_END,
    CV_STAGE_IDLE,
    CV_STAGE_NOTIFICATION,
    CV_STAGE_ERROR,
    CV_STAGE_MAX_ITERATIONS,
    CV_STAGE_SWITCH,
    CV_STAGE_COMPACTION,
    CV_STAGE_COMPACTED,
    CV_STAGE_WORKTREE,
    CV_STAGE_NEVER, /* has no hooks */
} CvStage;

enum {
    CV_STAGE_COUNT = CV_STAGE_NEVER + 1
};

typedef enum {
    CV_HOOK_BLOCKS = 1 << 0,          /* its hooks can refuse what is about to happen */
    CV_HOOK_FAILS_CLOSED = 1 << 1,    /* a hook that fails also refuses it */
    CV_HOOK_ALLOWS = 1 << 2,          /* they can approve a call that would need the user */
    CV_HOOK_INFORMS = 1 << 3,         /* what they print reaches the model */
    CV_HOOK_LACKING = 1 << 4,         /* Docker Agent has the event and covey does not */
    CV_HOOK_DEFAULTS_CLOSED = 1 << 5, /* fails closed, unless `on_error` says otherwise */
    CV_HOOK_REWRITES = 1 << 6,        /* output other than a JSON object fails by default */
} CvHookTrait;

typedef struct {
    const char *name;
    CvStage stage;
    unsigned traits; /* CvHookTrait */
} CvHookEvent;

/* The rows are in the order in which a stage runs its events. The last row has no name. */
extern const CvHookEvent cv_hook_events[];

bool cv_stage_has_tool(CvStage stage);
