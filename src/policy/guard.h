/* Applies a scope to an action and an allow rule. Each `part` has at most one path. */
#pragma once

#include "policy/rule.h"
#include "policy/scope.h"

/* Returns why the path of `part` is guarded, or CV_GUARD_NONE. */
CvGuard cv_guard_of(const CvScope *scope, const CvAction *part);

/* Whether an allow rule that matches a guarded path is meant to cover it. A rule for every use of a
 * reading tool covers a secret file that a call names, but not one that a search finds. */
bool cv_guard_is_meant(const CvScope *scope, const CvRule *rule, const CvAction *part, CvUse use);
