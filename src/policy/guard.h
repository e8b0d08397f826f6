/* How a scope meets an action and an allow rule. Each `part` has at most one path. */
#pragma once

#include "policy/rule.h"
#include "policy/scope.h"

/* Why the path of `part` is not an ordinary one. */
CvGuard cv_guard_of(const CvScope *scope, const CvAction *part);

/* Whether an allow rule that matches a guarded path also means it. Whoever allows every use of a
 * reading tool means a secret that a call names, but not one that a search comes upon. */
bool cv_guard_is_meant(const CvScope *scope, const CvRule *rule, const CvAction *part, CvUse use);
