#include "model/alloy.h"

#include "base/names.h"
#include "base/text.h"

typedef struct {
    CvPosition position;
    GPtrArray *candidates; /* CvModel; empty for `auto` until it is prepared */
    CvModel *chosen;
} Member;

struct CvAlloy {
    CvAlloyUse use;
    char *reference;
    GArray *members;
};

static const char default_model_variable[] = "DOCKER_AGENT_DEFAULT_MODEL";

static void report_lacking(const CvModelConfig *config, bool can_do_without,
                           CvDiagnostics *diagnostics)
{
    const char *name = cv_provider_lacking(config);

    if (name && can_do_without)
        cv_report_lack(diagnostics, config->position, "provider '%s'", name);
    else if (name)
        cv_report_error(diagnostics, config->position,
                        "covey cannot call provider '%s' by name; if it has an OpenAI-compatible "
                        "endpoint, define it under 'providers' with 'base_url' and 'token_key'",
                        name);
}

static void add_candidates(Member *member, const GArray *configs, CvAlloyUse use,
                           CvDiagnostics *diagnostics)
{
    for (guint i = 0; i < configs->len; i++) {
        const CvModelConfig *config = &g_array_index(configs, CvModelConfig, i);
        CvModel *model = cv_model_new(config, use.agent, use.output, diagnostics);

        if (model)
            g_ptr_array_add(member->candidates, model);
    }
    for (guint i = 0; i < configs->len; i++)
        report_lacking(&g_array_index(configs, CvModelConfig, i),
                       use.is_optional || member->candidates->len > 0, diagnostics);
}

static void clear_member(void *member)
{
    g_ptr_array_unref(((Member *)member)->candidates);
}

CvAlloy *cv_alloy_new(const char *reference, CvPosition position, CvAlloyUse use,
                      CvDiagnostics *diagnostics)
{
    g_autoptr(GArray) choices =
        cv_models_resolve(use.agent->team, reference, position, diagnostics);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    bool is_sound = choices->len > 0;

    g_array_set_clear_func(members, clear_member);
    for (guint i = 0; i < choices->len; i++) {
        const CvModelChoice *choice = &g_array_index(choices, CvModelChoice, i);
        bool is_automatic = choice->candidates->len == 0;
        Member member = {choice->position,
                         g_ptr_array_new_with_free_func((GDestroyNotify)cv_model_free), NULL};

        add_candidates(&member, choice->candidates, use, diagnostics);
        is_sound &= member.candidates->len > 0 || is_automatic;
        g_array_append_val(members, member);
    }
    if (!is_sound)
        return NULL;

    CvAlloy *alloy = g_new(CvAlloy, 1);

    *alloy = (CvAlloy){use, g_strdup(reference), g_steal_pointer(&members)};
    return alloy;
}

/* Returns whether the variable decides what `auto` is, even if what it names is unusable. */
static bool add_default_model(Member *member, CvAlloyUse use, CvDiagnostics *diagnostics)
{
    const char *reference = g_getenv(default_model_variable);
    CvPosition position = {.source = default_model_variable};

    if (cv_text_is_blank(reference))
        return false;

    g_autoptr(GArray) choices =
        cv_models_resolve(use.agent->team, reference, position, diagnostics);

    if (choices->len == 0)
        return true;

    const GArray *configs = g_array_index(choices, CvModelChoice, 0).candidates;

    add_candidates(member, configs, use, diagnostics);
    return configs->len > 0;
}

/* The last provider that `auto` tries needs no key, so the search always finds one. */
static void add_automatic_choice(Member *member, CvAlloyUse use, CvDiagnostics *diagnostics)
{
    g_autoptr(GArray) configs = g_array_new(FALSE, FALSE, sizeof(CvModelConfig));

    for (const CvProvider *provider = cv_providers; configs->len == 0; provider++) {
        CvModelConfig config = cv_models_inline(use.agent->team, provider->name,
                                                provider->auto_model, member->position);

        if (!provider->auto_model || cv_model_endpoint_missing_key(provider, &config))
            continue;
        g_array_append_val(configs, config);
        /* The warning has no position in the file, so it appears once and not for each agent. */
        if (!provider->key_variable)
            cv_report_warning(diagnostics, (CvPosition){.source = "covey"},
                              "no API key is set, so 'auto' is %s/%s on Docker Model Runner; for "
                              "another, set ANTHROPIC_API_KEY, OPENAI_API_KEY or GOOGLE_API_KEY, "
                              "or use --model",
                              provider->name, provider->auto_model);
    }
    add_candidates(member, configs, use, diagnostics);
}

/* Sets `chosen`, or returns an owned list of the key variables, one of which must be set. */
static char *choose(Member *member)
{
    g_autoptr(GPtrArray) missing = g_ptr_array_new();

    for (guint i = 0; i < member->candidates->len; i++) {
        CvModel *model = member->candidates->pdata[i];
        const char *variable = cv_model_endpoint_missing_key(model->provider, &model->config);

        if (!variable) {
            member->chosen = model;
            return NULL;
        }
        if (!cv_names_contain(missing, variable))
            g_ptr_array_add(missing, (char *)variable);
    }
    return cv_names_join(missing);
}

/* Docker Agent would send these requests through the gateway, which may be there to enforce a
 * policy. Its address is not shown, as it may hold a password. */
static bool check_gateway(const CvAlloy *alloy, const CvModel *model, CvDiagnostics *diagnostics)
{
    const char *source = cv_team_gateway_source(alloy->use.agent->team);
    const CvModelConfig *config = &model->config;

    if (!source || !model->provider->codec || cv_model_setting(config, "base_url") ||
        cv_node_boolean(cv_model_setting(config, "bypass_models_gateway"), false))
        return true;
    cv_report_error(
        diagnostics, config->position,
        "%s sets a models gateway, which covey cannot use; to call %s/%s directly, give "
        "the model 'bypass_models_gateway: true' or a 'base_url', or set "
        "DOCKER_AGENT_MODELS_GATEWAY=none",
        source, config->provider, config->id);
    return false;
}

static bool prepare_member(const CvAlloy *alloy, Member *member, CvDiagnostics *diagnostics)
{
    if (member->candidates->len == 0 && !add_default_model(member, alloy->use, diagnostics))
        add_automatic_choice(member, alloy->use, diagnostics);
    if (member->candidates->len == 0)
        return false;

    g_autofree char *missing = choose(member);

    /* An optional model with no key is dropped below, so it cannot bypass the gateway. */
    if ((member->chosen || !alloy->use.is_optional) &&
        !check_gateway(alloy, member->chosen ? member->chosen : member->candidates->pdata[0],
                       diagnostics))
        return false;
    if (member->chosen)
        cv_model_prepare(member->chosen, diagnostics);
    else if (alloy->use.is_optional)
        cv_report_warning(diagnostics, member->position, "model '%s' is not used, as it needs %s",
                          alloy->reference, missing);
    else if (member->candidates->len > 1)
        cv_report_error(diagnostics, member->position,
                        "no model of '%s' has its key; set one of: %s", alloy->reference, missing);
    else
        cv_model_prepare(member->candidates->pdata[0], diagnostics); /* reports the missing key */
    return member->chosen != NULL;
}

bool cv_alloy_prepare(CvAlloy *alloy, CvDiagnostics *diagnostics)
{
    bool is_ready = true;

    for (guint i = 0; i < alloy->members->len; i++)
        is_ready &= prepare_member(alloy, &g_array_index(alloy->members, Member, i), diagnostics);
    return is_ready;
}

static const CvModel *member_at(const CvAlloy *alloy, guint index)
{
    return g_array_index(alloy->members, Member, index).chosen;
}

const CvModel *cv_alloy_pick(const CvAlloy *alloy)
{
    int count = (int)alloy->members->len;

    return member_at(alloy, count > 1 ? (guint)g_random_int_range(0, count) : 0);
}

const CvModel *cv_alloy_smallest(const CvAlloy *alloy)
{
    const CvModel *smallest = member_at(alloy, 0);

    for (guint i = 1; i < alloy->members->len; i++) {
        const CvModel *model = member_at(alloy, i);

        if (model->context_tokens > 0 &&
            (smallest->context_tokens == 0 || model->context_tokens < smallest->context_tokens))
            smallest = model;
    }
    return smallest;
}

void cv_alloy_free(CvAlloy *alloy)
{
    if (!alloy)
        return;
    g_array_unref(alloy->members);
    g_free(alloy->reference);
    g_free(alloy);
}
