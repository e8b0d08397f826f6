/* One hook of a team file, which its CvHookSet owns. */
#pragma once

#include "config/node.h"
#include "hooks/events.h"

typedef struct CvBuiltinHook CvBuiltinHook;

typedef enum {
    CV_ON_ERROR_WARN,
    CV_ON_ERROR_IGNORE,
    CV_ON_ERROR_BLOCK,
} CvOnError;

/* A hook never changes once its set is prepared, so threads may read it. */
typedef struct {
    const CvHookEvent *event;
    const CvNode *node;
    const char *agent;            /* the name of the agent that has it */
    char *label;                  /* "the pre_tool_use hook 'lint'" */
    char *identity;               /* equal for hooks that do the same */
    GRegex *matcher;              /* NULL for every tool */
    const CvBuiltinHook *builtin; /* NULL for a command */
    char **environment;           /* NULL until its set is prepared */
    uint64_t timeout_ms;
    CvOnError on_error;
} CvHook;
