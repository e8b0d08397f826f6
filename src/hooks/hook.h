/* One hook of a team file, and what hooks can answer. */
#pragma once

#include "config/node.h"
#include "hooks/events.h"

typedef struct CvBuiltinHook CvBuiltinHook;

typedef enum {
    CV_ON_ERROR_WARN,
    CV_ON_ERROR_IGNORE,
    CV_ON_ERROR_BLOCK,
} CvOnError;

/* It never changes once its set is prepared, so threads may read it. */
typedef struct {
    const CvHookEvent *event;
    const CvNode *node;
    const char *agent;
    char *label;                  /* "the pre_tool_use hook 'lint'" */
    char *identity;               /* equal for hooks that do the same */
    GRegex *matcher;              /* NULL for every tool */
    const CvBuiltinHook *builtin; /* NULL for a command */
    char **environment;
    uint64_t timeout_ms;
    CvOnError on_error;
} CvHook;

/* What the hooks of one stage have said. Starts zeroed, and owns its strings. */
typedef struct {
    const CvHook *refuser; /* the hook that blocked, after which no other ran */
    char *reason;          /* its reason, or NULL */
    bool is_cancelled;
    bool allows;
    bool asks;
    json_t *input;      /* the tool's arguments, if they were rewritten */
    char *response;     /* the tool's result, if it was rewritten */
    char *summary;      /* to use in place of a model's */
    GString *context;   /* for the model, or NULL */
    GPtrArray *remarks; /* strings for the user, or NULL */
} CvHookOutcome;

/* Blocks, with a copy of `reason`, which may be NULL. */
void cv_outcome_refuse(CvHookOutcome *outcome, const CvHook *hook, const char *reason);

/* Returns the owned "the stop hook 'x' (its reason)" of an outcome that has a refuser. */
char *cv_outcome_cause(const CvHookOutcome *outcome);

/* Blank text adds nothing. */
void cv_outcome_add_context(CvHookOutcome *outcome, const char *text);

/* Takes `remark`. */
void cv_outcome_add_remark(CvHookOutcome *outcome, char *remark);

/* Leaves it zeroed. */
void cv_outcome_clear(CvHookOutcome *outcome);
