#include "model/fallback_chain.h"

#include "base/duration.h"
#include "model/alloy.h"

enum {
    DEFAULT_RETRIES = 2,
    MAX_RETRIES = 100,
    DEFAULT_COOLDOWN_MS = 60 * 1000,
};

/* The alloys that serve one purpose, in the order in which they are tried. */
typedef struct {
    GPtrArray *alloys;
    guint cooldown_place; /* the place at which new attempts begin during the cooldown */
    int64_t cooldown_end_us;
} Chain;

struct CvFallbackChain {
    const CvAgentConfig *agent;
    char *reference;
    CvPosition position;
    Chain turns;
    Chain summaries; /* empty if summaries use the same chain as turns */
    int max_tries;
    uint64_t cooldown_ms;
};

void cv_fallback_chain_check_team(const CvTeam *team, CvDiagnostics *diagnostics)
{
    g_autoptr(GArray) models = cv_models_read(team, diagnostics);

    for (guint i = 0; i < models->len; i++) {
        const CvModelConfig *config = &g_array_index(models, CvModelConfig, i);

        cv_provider_resolve(config, diagnostics);
        cv_thinking_read(cv_model_setting(config, "thinking_budget"), diagnostics);
    }
}

static const CvNode *native_output(const CvAgentConfig *agent)
{
    const CvNode *output = cv_node_get(agent->node, "structured_output");

    return g_strcmp0(cv_node_get_text(output, "mode"), "tool") == 0 ? NULL : output;
}

static Chain chain_new(void)
{
    return (Chain){.alloys = g_ptr_array_new_with_free_func((GDestroyNotify)cv_alloy_free)};
}

static void add_alloy(Chain *chain, const char *reference, CvPosition position, CvAlloyUse use,
                      CvDiagnostics *diagnostics)
{
    CvAlloy *alloy = reference ? cv_alloy_new(reference, position, use, diagnostics) : NULL;

    if (alloy)
        g_ptr_array_add(chain->alloys, alloy);
}

static void add_optional(Chain *chain, const CvNode *reference, CvAlloyUse use,
                         CvDiagnostics *diagnostics)
{
    use.is_optional = true;
    if (reference)
        add_alloy(chain, cv_node_text(reference), reference->position, use, diagnostics);
}

/* Adds the agent's own model and its fallbacks. Returns false if the first is unusable. */
static bool add_usual_models(const CvFallbackChain *fallback_chain, Chain *chain,
                             const CvNode *output, CvDiagnostics *diagnostics)
{
    const CvNode *fallbacks =
        cv_node_get(cv_node_get(fallback_chain->agent->node, "fallback"), "models");
    CvAlloyUse use = {.agent = fallback_chain->agent, .output = output};

    add_alloy(chain, fallback_chain->reference, fallback_chain->position, use, diagnostics);

    bool is_sound = chain->alloys->len > 0;

    for (size_t i = 0; i < cv_node_count(fallbacks); i++)
        add_optional(chain, cv_node_at(fallbacks, i), use, diagnostics);
    return is_sound;
}

/* As in Docker Agent, 0 asks for the default and -1 for no retry. */
static void read_fallback(CvFallbackChain *fallback_chain)
{
    const CvNode *fallback = cv_node_get(fallback_chain->agent->node, "fallback");
    const char *cooldown = cv_node_get_text(fallback, "cooldown");
    int retries = (int)CLAMP(cv_node_number(cv_node_get(fallback, "retries"), 0), -1, MAX_RETRIES);

    if (retries == 0 && cv_node_count(cv_node_get(fallback, "models")) > 0)
        retries = DEFAULT_RETRIES;
    if (retries != 0)
        fallback_chain->max_tries = 1 + MAX(retries, 0);
    fallback_chain->cooldown_ms = DEFAULT_COOLDOWN_MS;
    if (cooldown)
        cv_duration_parse(cooldown, &fallback_chain->cooldown_ms, NULL);
}

CvFallbackChain *cv_fallback_chain_new_for(const CvAgentConfig *agent, const char *reference,
                                           CvPosition position, CvDiagnostics *diagnostics)
{
    CvFallbackChain *fallback_chain = g_new(CvFallbackChain, 1);

    *fallback_chain = (CvFallbackChain){.agent = agent,
                                        .reference = g_strdup(reference),
                                        .position = position,
                                        .turns = chain_new(),
                                        .summaries = chain_new()};
    read_fallback(fallback_chain);
    add_optional(&fallback_chain->summaries, cv_node_get(agent->node, "compaction_model"),
                 (CvAlloyUse){.agent = agent}, diagnostics);
    if (add_usual_models(fallback_chain, &fallback_chain->turns, native_output(agent), diagnostics))
        return fallback_chain;
    cv_fallback_chain_free(fallback_chain);
    return NULL;
}

CvFallbackChain *cv_fallback_chain_new(const CvAgentConfig *agent, CvDiagnostics *diagnostics)
{
    if (!agent->model)
        return NULL;
    return cv_fallback_chain_new_for(agent, agent->model, agent->model_position, diagnostics);
}

/* Drops the alloys that lack a key. Returns false if the first was one of them. */
static bool prepare_chain(Chain *chain, CvDiagnostics *diagnostics)
{
    bool has_first = true;

    for (guint place = chain->alloys->len; place-- > 0;) {
        if (cv_alloy_prepare(chain->alloys->pdata[place], diagnostics))
            continue;
        g_ptr_array_remove_index(chain->alloys, place);
        if (place == 0)
            has_first = false;
    }
    return has_first;
}

/* The compaction model falls back on the usual models. A summary is plain text, so they are used
 * without their output format. */
static void prepare_summaries(CvFallbackChain *fallback_chain, CvDiagnostics *diagnostics)
{
    Chain *chain = &fallback_chain->summaries;

    if (chain->alloys->len == 0)
        add_optional(
            chain,
            cv_model_setting(&cv_fallback_chain_usual(fallback_chain)->config, "compaction_model"),
            (CvAlloyUse){.agent = fallback_chain->agent}, diagnostics);
    if (chain->alloys->len > 0 || native_output(fallback_chain->agent))
        add_usual_models(fallback_chain, chain, NULL, diagnostics);
    prepare_chain(chain, diagnostics);
}

void cv_fallback_chain_prepare(CvFallbackChain *fallback_chain, CvDiagnostics *diagnostics)
{
    if (prepare_chain(&fallback_chain->turns, diagnostics))
        prepare_summaries(fallback_chain, diagnostics);
}

const CvModel *cv_fallback_chain_usual(const CvFallbackChain *fallback_chain)
{
    return cv_alloy_smallest(fallback_chain->turns.alloys->pdata[0]);
}

static Chain *chain_for(CvFallbackChain *fallback_chain, CvPurpose purpose)
{
    bool is_apart = purpose == CV_PURPOSE_SUMMARY && fallback_chain->summaries.alloys->len > 0;

    return is_apart ? &fallback_chain->summaries : &fallback_chain->turns;
}

static void move_to(CvFallbackChain *fallback_chain, CvAttempt *attempt, guint place)
{
    attempt->place = place;
    attempt->model =
        cv_alloy_pick(chain_for(fallback_chain, attempt->purpose)->alloys->pdata[place]);
    attempt->retry = (CvRetry){.max_tries = fallback_chain->max_tries};
    attempt->mark = (CvOutageMark){0};
}

CvAttempt cv_fallback_chain_begin(CvFallbackChain *fallback_chain, CvPurpose purpose)
{
    const Chain *chain = chain_for(fallback_chain, purpose);
    bool is_cooling = chain->cooldown_place > 0 && g_get_monotonic_time() < chain->cooldown_end_us;
    CvAttempt attempt = {
        .purpose = purpose, .models_left = chain->alloys->len - 1, .down_place = -1};

    move_to(fallback_chain, &attempt, is_cooling ? chain->cooldown_place : 0);
    return attempt;
}

/* An attempt that began at a fallback wraps around to the agent's own model. */
static void fall_back(CvFallbackChain *fallback_chain, CvAttempt *attempt)
{
    Chain *chain = chain_for(fallback_chain, attempt->purpose);

    if (attempt->mark.was_in_outage && attempt->down_place < 0)
        attempt->down_place = (int)attempt->place;
    attempt->models_left--;
    move_to(fallback_chain, attempt, (attempt->place + 1) % chain->alloys->len);
    chain->cooldown_place = attempt->place;
    chain->cooldown_end_us = g_get_monotonic_time() + (int64_t)fallback_chain->cooldown_ms * 1000;
}

/* With no fallback left, a model that is down is still worth waiting for. */
static bool go_back(CvFallbackChain *fallback_chain, CvAttempt *attempt, const CvFailure *failure)
{
    if (attempt->down_place < 0 || failure->kind == CV_FAILURE_OVERFLOW)
        return false;
    move_to(fallback_chain, attempt, (guint)attempt->down_place);
    attempt->down_place = -1;
    chain_for(fallback_chain, attempt->purpose)->cooldown_place = 0;
    return true;
}

bool cv_fallback_chain_retry(CvFallbackChain *fallback_chain, CvAttempt *attempt,
                             const CvFailure *failure, uint64_t *delay_ms, GError **error)
{
    if (failure->cause == CV_CAUSE_QUIRK) {
        *delay_ms = 0;
        return true;
    }
    /* An overflow is the prompt's fault, so it calls for compaction and not for a fallback. */
    if (attempt->models_left > 0 && failure->kind != CV_FAILURE_OVERFLOW) {
        if (failure->kind == CV_FAILURE_TRANSIENT &&
            cv_retry_next(&attempt->retry, failure, delay_ms, NULL))
            return true;
        fall_back(fallback_chain, attempt);
        *delay_ms = 0;
        return true;
    }
    if (cv_retry_next(&attempt->retry, failure, delay_ms, error))
        return true;
    if (go_back(fallback_chain, attempt, failure)) {
        g_clear_error(error);
        *delay_ms = 0;
        return true;
    }
    /* If the fallback has failed too, later attempts start at the agent's own model again. */
    if (failure->kind != CV_FAILURE_OVERFLOW)
        chain_for(fallback_chain, attempt->purpose)->cooldown_place = 0;
    return false;
}

void cv_fallback_chain_free(CvFallbackChain *fallback_chain)
{
    if (!fallback_chain)
        return;
    g_ptr_array_unref(fallback_chain->turns.alloys);
    g_ptr_array_unref(fallback_chain->summaries.alloys);
    g_free(fallback_chain->reference);
    g_free(fallback_chain);
}
