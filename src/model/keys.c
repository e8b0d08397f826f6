#include "model/keys.h"

#include <string.h>

#include "base/environment.h"
#include "base/text.h"

/* Programs that call no model also need these tokens. */
static const char *const general_tokens[] = {
    "CLOUDFLARE_API_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "HF_TOKEN", NULL,
};

/* The coding CLIs read these besides the keys of covey's own providers. */
static const struct {
    const char *vendor;
    const char *variable;
} harness_keys[] = {
    {"amazon", "AWS_BEARER_TOKEN_BEDROCK"},
    {"ant", "ANT_LING_API_KEY"},
    {"anthropic", "ANTHROPIC_AUTH_TOKEN"},
    {"anthropic", "ANTHROPIC_AWS_API_KEY"},
    {"anthropic", "ANTHROPIC_FOUNDRY_API_KEY"},
    {"anthropic", "ANTHROPIC_OAUTH_TOKEN"},
    {"alibaba", "DASHSCOPE_API_KEY"},
    {"azure", "AZURE_OPENAI_API_KEY"},
    {"claude", "CLAUDE_CODE_OAUTH_TOKEN"},
    {"codex", "CODEX_ACCESS_TOKEN"},
    {"codex", "CODEX_API_KEY"},
    {"cohere", "COHERE_API_KEY"},
    {"deepinfra", "DEEPINFRA_API_KEY"},
    {"github", "COPILOT_GITHUB_TOKEN"},
    {"google", "GOOGLE_GENERATIVE_AI_API_KEY"},
    {"kimi", "KIMI_API_KEY"},
    {"minimax", "MINIMAX_CN_API_KEY"},
    {"ollama", "OLLAMA_API_KEY"},
    {"qwen", "QWEN_TOKEN_PLAN_API_KEY"},
    {"qwen", "QWEN_TOKEN_PLAN_CN_API_KEY"},
    {"xiaomi", "XIAOMI_API_KEY"},
    {"zai", "ZAI_API_KEY"},
    {"zai", "ZAI_CODING_CN_API_KEY"},
    {"zai", "ZHIPU_API_KEY"},
};

static void add_if(GPtrArray *names, const char *variable, bool is_wanted)
{
    if (variable && is_wanted)
        g_ptr_array_add(names, (char *)variable);
}

static bool is_dedicated(const char *variable)
{
    return variable && !g_strv_contains(general_tokens, variable);
}

static GPtrArray *list_dedicated(void)
{
    GPtrArray *names = g_ptr_array_new();

    for (const CvProvider *row = cv_providers; row->name; row++) {
        add_if(names, row->key_variable, is_dedicated(row->key_variable));
        add_if(names, row->other_key_variable, is_dedicated(row->other_key_variable));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(harness_keys); i++)
        add_if(names, harness_keys[i].variable, true);
    return names;
}

void cv_model_keys_withhold_known(void)
{
    g_autoptr(GPtrArray) names = list_dedicated();

    for (guint i = 0; i < names->len; i++)
        cv_environment_withhold(names->pdata[i]);
}

/* A gateway may want its key in a header of its own. */
static void withhold_header_keys(const CvNode *headers)
{
    g_autoptr(GRegex) variable = g_regex_new("\\benv(?:\\.|\\[[\"'])(\\w+)", G_REGEX_RAW, 0, NULL);

    for (size_t i = 0; headers && headers->keys && i < cv_node_count(headers); i++) {
        const char *value = cv_node_text(cv_node_at(headers, i));
        g_autoptr(GMatchInfo) match = NULL;

        if (!value ||
            !cv_text_matches_any_case("auth|key|secret|token", cv_node_key_at(headers, i)->text))
            continue;
        for (g_regex_match(variable, value, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *name = g_match_info_fetch(match, 1);

            cv_environment_withhold(name);
        }
    }
}

void cv_model_keys_withhold_used(const CvProvider *provider, const CvModelConfig *config)
{
    const char *named = cv_node_text(cv_model_setting(config, "token_key"));

    cv_environment_withhold(named ? named : provider->key_variable);
    cv_environment_withhold(named ? NULL : provider->other_key_variable);
    withhold_header_keys(cv_model_option(config, "http_headers"));
}

/* The CLIs have many names for a vendor, such as "zai" and "zai-coding-cn". All start alike. */
static bool is_same_vendor(const char *one, const char *other)
{
    size_t length = one ? strcspn(one, "-") : 0;

    return one && other && length == strcspn(other, "-") && strncmp(one, other, length) == 0;
}

GPtrArray *cv_model_keys_of(const char *provider)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (const CvProvider *row = cv_providers; row->name; row++) {
        bool is_named =
            is_same_vendor(row->name, provider) || is_same_vendor(row->other_name, provider);

        add_if(names, row->key_variable, is_named);
        add_if(names, row->other_key_variable, is_named);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(harness_keys); i++)
        add_if(names, harness_keys[i].variable, is_same_vendor(harness_keys[i].vendor, provider));
    return names->len > 0 ? g_steal_pointer(&names) : list_dedicated();
}
