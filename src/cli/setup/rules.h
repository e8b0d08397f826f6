/* Fills a policy from a team file and from flags. Each function reports rules that are malformed,
 * and rules that look as if they can never match. */
#pragma once

#include "config/team.h"
#include "policy/policy.h"

void cv_rules_add_from_team(CvPolicy *policy, const CvTeam *team, const char *directory,
                            CvDiagnostics *diagnostics);

/* The user's rules are for every team, so they need not match anything in this team. */
void cv_rules_add_from_user(CvPolicy *policy, const CvUserSettings *user, const char *directory,
                            CvDiagnostics *diagnostics);

/* `rules` is NULL or NULL-terminated. */
void cv_rules_add_from_flag(CvPolicy *policy, const CvTeam *team, CvVerdict verdict,
                            char *const *rules, const char *directory, CvDiagnostics *diagnostics);
