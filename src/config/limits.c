#include "config/limits.h"

#include "base/duration.h"
#include "base/names.h"

static const CvKey keys[] = {
    {"max_cost", CV_NUMBER(0, CV_MAX_COST), CV_KEY_OPTIONAL},
    {"max_tokens", CV_INTEGER(0, CV_MAX_TOKENS), CV_KEY_OPTIONAL},
    {"max_time", &cv_shape_duration, CV_KEY_OPTIONAL},
    {0},
};

const CvShape cv_limits_shape = {.kind = CV_SHAPE_OBJECT, .keys = keys};

CvLimits cv_limits_read(const CvNode *node)
{
    const char *time = cv_node_get_text(node, "max_time");
    CvLimits limits = {.cost = cv_node_number(cv_node_get(node, "max_cost"), 0),
                       .tokens = cv_node_number(cv_node_get(node, "max_tokens"), 0)};

    if (time)
        cv_duration_parse(time, &limits.time_ms, NULL);
    return limits;
}

bool cv_limits_need_prices(CvLimits limits)
{
    return limits.cost > 0 && !limits.allows_unpriced;
}

void cv_limits_check_names(const CvAgentConfig *agent, CvDiagnostics *diagnostics)
{
    const CvNode *names = cv_node_get(agent->node, "budgets");
    g_autoptr(GPtrArray) known = cv_node_names(cv_team_get_map(agent->team, "budgets"));

    for (size_t i = 0; i < cv_node_count(names); i++) {
        const CvNode *name = cv_node_at(names, i);

        if (cv_node_text(name) && !cv_names_contain(known, name->text))
            cv_report_unknown(diagnostics, name->position, "budget", name->text, known);
    }
}
