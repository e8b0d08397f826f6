#include "config/models.h"

#include <string.h>

#include "base/names.h"

enum {
    /* Alloys may name other alloys, so the number of members can grow exponentially. */
    MAX_MEMBERS = 100
};

typedef struct {
    const CvTeam *team;
    GArray *choices;
    GPtrArray *open_entries; /* the alloys being expanded */
    int member_count;
    CvDiagnostics *diagnostics;
} Resolver;

CvModelConfig cv_models_inline(const CvTeam *team, const char *provider, const char *id,
                               CvPosition position)
{
    const CvNode *endpoints = cv_team_get_map(team, "providers");

    return (CvModelConfig){.position = position,
                           .provider = provider,
                           .id = id,
                           .endpoint = cv_node_get(endpoints, provider),
                           .endpoints = endpoints};
}

/* Splits "provider/id" at the first slash, as an ID may hold more. The result has no provider if
 * `reference` has another form. */
static CvModelConfig split_reference(const CvTeam *team, const char *reference, CvPosition position)
{
    const char *slash = strchr(reference, '/');

    if (!slash || slash == reference || !slash[1])
        return (CvModelConfig){0};

    g_autofree char *provider = g_strndup(reference, (size_t)(slash - reference));

    return cv_models_inline(team, g_intern_string(provider), g_intern_string(slash + 1), position);
}

/* An alloy is a list of models in one text, "a, b". */
static bool is_alloy(const CvNode *entry)
{
    const char *id = cv_node_get_text(entry, "model");

    return id && !cv_node_get(entry, "provider") && strchr(id, ',');
}

static bool is_choice(const CvNode *entry)
{
    return cv_node_count(cv_node_get(entry, "first_available")) > 0;
}

static CvModelConfig read_entry(const CvTeam *team, const CvNode *entry)
{
    const CvNode *provider = cv_node_get(entry, "provider");
    const char *id = cv_node_get_text(entry, "model");
    CvModelConfig model = {0};

    if (id && cv_node_text(provider))
        model = cv_models_inline(team, provider->text, id, provider->position);
    else if (id)
        model = split_reference(team, id, entry->position);
    model.entry = entry;
    return model;
}

static void report_unknown_model(const CvTeam *team, const char *reference, CvPosition position,
                                 CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) names = cv_node_names(cv_team_get_map(team, "models"));

    /* An entry that is there but empty has been reported already. */
    if (cv_names_contain(names, reference))
        return;
    if (cv_names_nearest(names, reference))
        cv_report_unknown(diagnostics, position, "model", reference, names);
    else
        cv_report_error(diagnostics, position,
                        "unknown model '%s'; write provider/model, such as openai/gpt-6.2-sol, or "
                        "define it under 'models'",
                        reference);
}

static const CvNode *find_entry(const Resolver *resolver, const char *name)
{
    return cv_node_get(cv_team_get(resolver->team, "models"), name);
}

static void add_candidate(const Resolver *resolver, GArray *candidates, const char *reference,
                          CvPosition position)
{
    const CvNode *entry = find_entry(resolver, reference);
    CvModelConfig model = entry ? read_entry(resolver->team, entry)
                                : split_reference(resolver->team, reference, position);

    if (is_choice(entry) || is_alloy(entry))
        cv_report_error(resolver->diagnostics, position,
                        "'%s' stands for several models; 'first_available' takes single ones",
                        reference);
    else if (model.provider)
        g_array_append_val(candidates, model);
    else if (!entry)
        report_unknown_model(resolver->team, reference, position, resolver->diagnostics);
}

static void add_choice(const Resolver *resolver, const char *reference, CvPosition position)
{
    const CvNode *entry = find_entry(resolver, reference);
    const CvNode *list = cv_node_get(entry, "first_available");
    bool is_auto = !entry && strcmp(reference, "auto") == 0;
    CvModelChoice choice = {position, g_array_new(FALSE, FALSE, sizeof(CvModelConfig))};

    for (size_t i = 0; i < cv_node_count(list); i++) {
        const CvNode *item = cv_node_at(list, i);

        if (cv_node_text(item))
            add_candidate(resolver, choice.candidates, item->text, item->position);
    }
    if (!is_auto && !is_choice(entry))
        add_candidate(resolver, choice.candidates, reference, position);
    if (is_auto || choice.candidates->len > 0)
        g_array_append_val(resolver->choices, choice);
    else
        g_array_unref(choice.candidates);
}

static void add_members(Resolver *resolver, const char *reference, CvPosition position);

static void add_member(Resolver *resolver, const char *name, CvPosition position)
{
    const CvNode *entry = find_entry(resolver, name);

    if (++resolver->member_count > MAX_MEMBERS) {
        cv_report_error(resolver->diagnostics, position, "an alloy can have at most %d models",
                        MAX_MEMBERS);
    } else if (!is_alloy(entry)) {
        add_choice(resolver, name, position);
    } else if (g_ptr_array_find(resolver->open_entries, entry, NULL)) {
        cv_report_error(resolver->diagnostics, position, "model '%s' is a part of itself", name);
    } else {
        const CvNode *members = cv_node_get(entry, "model");

        g_ptr_array_add(resolver->open_entries, (CvNode *)entry);
        add_members(resolver, members->text, members->position);
        g_ptr_array_remove(resolver->open_entries, (CvNode *)entry);
    }
}

static void add_members(Resolver *resolver, const char *reference, CvPosition position)
{
    g_auto(GStrv) names = g_strsplit(reference, ",", -1);
    int count_before = resolver->member_count;

    for (char **name = names; *name; name++) {
        if (*g_strstrip(*name))
            add_member(resolver, *name, position);
    }
    if (resolver->member_count == count_before)
        report_unknown_model(resolver->team, reference, position, resolver->diagnostics);
}

static void clear_choice(void *choice)
{
    g_array_unref(((CvModelChoice *)choice)->candidates);
}

GArray *cv_models_resolve(const CvTeam *team, const char *reference, CvPosition position,
                          CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) open_entries = g_ptr_array_new();
    Resolver resolver = {.team = team,
                         .choices = g_array_new(FALSE, FALSE, sizeof(CvModelChoice)),
                         .open_entries = open_entries,
                         .diagnostics = diagnostics};

    g_array_set_clear_func(resolver.choices, clear_choice);
    add_members(&resolver, reference, position);
    return resolver.choices;
}

static void check_reference(const CvTeam *team, const CvNode *reference, CvDiagnostics *diagnostics)
{
    if (cv_node_text(reference))
        g_array_unref(cv_models_resolve(team, reference->text, reference->position, diagnostics));
}

static void check_task_budget(const CvNode *budget, CvDiagnostics *diagnostics)
{
    static const char *const units[] = {"tokens", NULL};
    static const CvShape unit = {.kind = CV_SHAPE_CHOICE, .choices = units};
    static const CvKey keys[] = {
        {"type", &unit, CV_KEY_OPTIONAL},
        {"total", &cv_shape_count, CV_KEY_REQUIRED},
        {0},
    };
    static const CvShape object = {.kind = CV_SHAPE_OBJECT, .keys = keys};

    if (budget)
        cv_schema_check(budget, budget->keys ? &object : &cv_shape_count, "task_budget",
                        diagnostics);
}

/* Checks what a key table cannot express. */
static void check_entries(const CvTeam *team, const CvNode *entries, CvDiagnostics *diagnostics)
{
    for (size_t i = 0; i < cv_node_count(entries); i++) {
        check_reference(team, cv_node_get(cv_node_at(entries, i), "compaction_model"), diagnostics);
        check_task_budget(cv_node_get(cv_node_at(entries, i), "task_budget"), diagnostics);
    }
}

GArray *cv_models_read(const CvTeam *team, CvDiagnostics *diagnostics)
{
    GArray *sound = g_array_new(FALSE, FALSE, sizeof(CvModelConfig));
    const CvNode *models = cv_team_get_map(team, "models");

    check_entries(team, models, diagnostics);
    check_entries(team, cv_team_get_map(team, "providers"), diagnostics);
    for (size_t i = 0; i < cv_node_count(models); i++) {
        const CvNode *key = cv_node_key_at(models, i);
        const CvNode *entry = cv_node_at(models, i);
        CvModelConfig model = read_entry(team, entry);

        if (is_choice(entry) && (cv_node_get(entry, "provider") || cv_node_get(entry, "model")))
            cv_report_error(diagnostics, key->position,
                            "model '%s' has 'first_available', so it cannot have 'provider' or "
                            "'model' too",
                            key->text);
        else if (is_choice(entry) || is_alloy(entry))
            check_reference(team, key, diagnostics);
        else if (model.provider)
            g_array_append_val(sound, model);
        else
            cv_report_error(diagnostics, key->position, "model '%s' needs 'provider' and 'model'",
                            key->text);
    }
    return sound;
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

int64_t cv_model_task_budget(const CvModelConfig *model)
{
    const CvNode *budget = cv_model_setting(model, "task_budget");
    const CvNode *total = cv_node_get(budget, "total");

    return (int64_t)cv_node_number(total ? total : budget, 0);
}
