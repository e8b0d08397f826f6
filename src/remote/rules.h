/* Packs a session's rules to send with a task, and narrows them by a worker's own rules. */
#pragma once

#include "policy/policy.h"

/* What a worker adds. Its members are borrowed. */
typedef struct {
    const CvPolicy *policy;
    bool is_ceiling;       /* its mode and allow rules are limits too, not only its deny rules */
    const char *directory; /* the worker's */
} CvOwnRules;

/* Returns an owned object. `directory` is the session's. */
json_t *cv_rules_pack(const CvPolicy *policy, const char *directory);

/* Returns an owned policy of the rules in `packed`, which is outside input, narrowed by `own`.
 * Fails on a rule that is malformed. Blocks. */
CvPolicy *cv_rules_narrow(const json_t *packed, const CvOwnRules *own, GError **error);
