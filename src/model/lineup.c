#include "model/lineup.h"

struct CvLineup {
    CvModelConfig config;
    CvModel *model;
};

void cv_lineup_check_team(const CvTeam *team, CvDiagnostics *diagnostics)
{
    g_autoptr(GArray) models = cv_models_read(team, diagnostics);

    for (guint i = 0; i < models->len; i++)
        cv_provider_resolve(&g_array_index(models, CvModelConfig, i), false, diagnostics);
}

CvLineup *cv_lineup_new(const CvAgentConfig *agent, CvDiagnostics *diagnostics)
{
    if (!agent->model)
        return NULL;

    g_autofree CvLineup *lineup = g_new(CvLineup, 1);

    lineup->config =
        cv_models_resolve(agent->team, agent->model, agent->model_position, diagnostics);
    lineup->model = cv_model_new(&lineup->config, agent, diagnostics);
    return lineup->model ? g_steal_pointer(&lineup) : NULL;
}

void cv_lineup_prepare(CvLineup *lineup, CvDiagnostics *diagnostics)
{
    cv_model_prepare(lineup->model, diagnostics);
}

const CvModel *cv_lineup_usual(const CvLineup *lineup)
{
    return lineup->model;
}

CvAttempt cv_lineup_begin(CvLineup *lineup, CvPurpose purpose G_GNUC_UNUSED)
{
    return (CvAttempt){.model = lineup->model};
}

bool cv_lineup_retry(CvLineup *lineup G_GNUC_UNUSED, CvAttempt *attempt, const CvFailure *failure,
                     uint64_t *delay_ms, GError **error)
{
    return cv_retry_next(&attempt->retry, failure, delay_ms, error);
}

void cv_lineup_free(CvLineup *lineup)
{
    if (!lineup)
        return;
    cv_model_free(lineup->model);
    g_free(lineup);
}
