/* Runs the hooks of one stage, one after another, until one blocks. Each sees the rewrites of those
 * before it. */
#pragma once

#include "base/loop.h"
#include "base/op.h"
#include "base/secrets.h"
#include "hooks/outcome.h"
#include "policy/policy.h"

/* All of it is borrowed until `done`, and nobody else may use `input` or `outcome` meanwhile. */
typedef struct {
    uv_loop_t *loop;
    const char *directory;
    const CvPolicy *policy;
    const CvSecrets *secrets; /* masked in what the hooks print */
    const GPtrArray *hooks;   /* CvHook */
    json_t *input;            /* the object that each hook is given; it is changed for each */
    CvHookOutcome *outcome;
} CvHookJob;

/* A hook that fails shows in the outcome, as does cancelling; `done` never gets an error. */
CvOp *cv_hooks_run(const CvHookJob *job, CvDoneFn done, void *user);
