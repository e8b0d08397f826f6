/* The hooks of `type: builtin`. */
#pragma once

#include "hooks/outcome.h"
#include "policy/policy.h"

typedef struct {
    const CvHook *hook;
    const json_t *input;
    const char *directory;
    const CvPolicy *policy;
    CvHookOutcome *outcome;
} CvBuiltinCall;

/* A builtin with neither a script nor a function asks for what covey does anyway. */
struct CvBuiltinHook {
    const char *name;
    const char *script;                     /* for the shell, with `args` as its parameters */
    void (*run)(const CvBuiltinCall *call); /* on a worker thread */
    bool takes_count;                       /* its first argument, if it has one, is a number */
};

/* The static builtin that a hook's `command` names, or NULL once it has reported why there is none.
 * The hook must have a `command` that is text. */
const CvBuiltinHook *cv_builtin_hook_find(const CvNode *hook, CvDiagnostics *diagnostics);
