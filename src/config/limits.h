/* The ceilings of a budget, as a team file, a flag or a spawn gives them. */
#pragma once

#include "config/team.h"
#include "core/usage.h"

/* A larger value is a mistake, and not a way to say "no limit". */
#define CV_MAX_COST 1e6
#define CV_MAX_TOKENS 1e12

/* The budget of the teams that covey itself supplies, as YAML. */
#define CV_DEFAULT_COST_LIMIT "max_cost: 10"
#define CV_DEFAULT_TOKEN_LIMIT "max_tokens: 20000000"

extern const CvShape cv_limits_shape;

/* `node` may be NULL. */
CvLimits cv_limits_read(const CvNode *node);

/* Whether the limits forbid the use of a model that has no price. */
bool cv_limits_need_prices(CvLimits limits);

/* Reports the names in an agent's `budgets` that the team does not define. */
void cv_limits_check_names(const CvAgentConfig *agent, CvDiagnostics *diagnostics);
