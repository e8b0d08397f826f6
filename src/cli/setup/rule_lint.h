/* Finds the slips that keep a well-formed rule from ever matching, such as a misspelt tool,
 * argument or MCP server. */
#pragma once

#include "config/team.h"
#include "policy/policy.h"

/* Reports an error if the slip surely leaves a hole in a deny or ask rule, and else a warning.
 * A `position` with no line is a flag's, where every slip in such a rule counts as sure. */
void cv_rule_lint_report(const CvRule *rule, const CvTeam *team, CvVerdict verdict,
                         CvPosition position, CvDiagnostics *diagnostics);
