/* Finds the mistakes that keep a well-formed rule from ever matching, such as a misspelt tool,
 * argument or MCP server. */
#pragma once

#include "config/team.h"
#include "policy/policy.h"

/* Reports an error if a mistake surely leaves a hole in a deny or ask rule, and else a warning. A
 * `position` with no line means a flag, where every mistake in such a rule is an error. */
void cv_rule_lint_report(const CvRule *rule, const CvTeam *team, CvVerdict verdict,
                         CvPosition position, CvDiagnostics *diagnostics);
