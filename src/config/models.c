#include "config/models.h"

#include <string.h>

#include "base/names.h"

/* Splits "provider/id" at the first slash, as an ID may hold more. */
static bool split_reference(const char *reference, CvModelConfig *model)
{
    const char *slash = strchr(reference, '/');

    if (!slash || slash == reference || !slash[1])
        return false;

    g_autofree char *provider = g_strndup(reference, (size_t)(slash - reference));

    model->provider = g_intern_string(provider);
    model->id = slash + 1;
    return true;
}

static void find_endpoint(const CvTeam *team, CvModelConfig *model)
{
    model->endpoints = cv_team_get_map(team, "providers");
    model->endpoint = cv_node_get(model->endpoints, model->provider);
}

static CvModelConfig read_model_entry(const CvTeam *team, const CvNode *entry)
{
    const CvNode *provider = cv_node_get(entry, "provider");
    CvModelConfig model = {.position = provider ? provider->position : entry->position,
                           .provider = cv_node_text(provider),
                           .id = cv_node_get_text(entry, "model"),
                           .entry = entry};

    if (!model.id || (!model.provider && !split_reference(model.id, &model)))
        return (CvModelConfig){0};
    find_endpoint(team, &model);
    return model;
}

GArray *cv_models_read(const CvTeam *team, CvDiagnostics *diagnostics)
{
    GArray *sound = g_array_new(FALSE, FALSE, sizeof(CvModelConfig));
    const CvNode *models = cv_team_get_map(team, "models");

    for (size_t i = 0; i < cv_node_count(models); i++) {
        const CvNode *key = cv_node_key_at(models, i);
        const CvNode *entry = cv_node_at(models, i);
        CvModelConfig model = read_model_entry(team, entry);

        if (model.provider)
            g_array_append_val(sound, model);
        else if (!cv_node_get(entry, "first_available"))
            cv_report_error(diagnostics, key->position, "model '%s' needs 'provider' and 'model'",
                            key->text);
    }
    return sound;
}

static void report_unknown_model(const CvTeam *team, const char *reference, CvPosition position,
                                 CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) names = cv_node_names(cv_team_get_map(team, "models"));
    const char *nearest = cv_names_nearest(names, reference);

    if (nearest)
        cv_report_unknown(diagnostics, position, "model", reference, names);
    else if (!g_ptr_array_find_with_equal_func(names, reference, g_str_equal, NULL))
        cv_report_error(diagnostics, position,
                        "unknown model '%s'; write provider/model, such as openai/gpt-4o, or "
                        "define it under 'models'",
                        reference);
}

CvModelConfig cv_models_resolve(const CvTeam *team, const char *reference, CvPosition position,
                                CvDiagnostics *diagnostics)
{
    const CvNode *entry = cv_node_get(cv_team_get(team, "models"), reference);
    CvModelConfig model = {.position = position};

    if (entry && !cv_node_get(entry, "first_available"))
        return read_model_entry(team, entry);
    if (entry || strcmp(reference, "auto") == 0 || strchr(reference, ','))
        cv_report_error(diagnostics, position,
                        "covey cannot choose among models, as '%s' asks; name one model",
                        reference);
    else if (split_reference(reference, &model))
        find_endpoint(team, &model);
    else
        report_unknown_model(team, reference, position, diagnostics);
    return model;
}

const CvNode *cv_model_setting(const CvModelConfig *model, const char *key)
{
    const CvNode *own = cv_node_get(model->entry, key);

    return own ? own : cv_node_get(model->endpoint, key);
}

const CvNode *cv_model_option(const CvModelConfig *model, const char *key)
{
    const CvNode *own = cv_node_get(cv_node_get(model->entry, "provider_opts"), key);

    return own ? own : cv_node_get(cv_node_get(model->endpoint, "provider_opts"), key);
}
