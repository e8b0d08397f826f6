#include "model/providers.h"

#include <string.h>

const CvProvider cv_providers[] = {
    {"openai", &cv_codec_openai_chat, "https://api.openai.com/v1", "OPENAI_BASE_URL",
     "OPENAI_API_KEY"},
    {"anthropic", &cv_codec_anthropic, "https://api.anthropic.com", "ANTHROPIC_BASE_URL",
     "ANTHROPIC_API_KEY"},
    {"ollama", &cv_codec_openai_chat, "http://localhost:11434/v1", NULL, NULL},
    {"dmr", &cv_codec_openai_chat, "http://127.0.0.1:12434/engines/v1", NULL, NULL},
    {"scripted", NULL, NULL, NULL, NULL},
    {0},
};

/* Docker Agent's other providers, so that naming one is not taken for a misspelling. */
static const char *const lacking_providers[] = {
    "amazon-bedrock",
    "atlascloud",
    "azure",
    "baseten",
    "cerebras",
    "chatgpt",
    "cloudflare-ai-gateway",
    "cloudflare-workers-ai",
    "deepseek",
    "fireworks",
    "fireworks-ai",
    "github-copilot",
    "google",
    "groq",
    "huggingface",
    "minimax",
    "mistral",
    "moonshot",
    "moonshotai",
    "nebius",
    "nvidia",
    "opencode",
    "opencode-go",
    "opencode-zen",
    "openrouter",
    "ovhcloud",
    "requesty",
    "together",
    "togetherai",
    "vercel",
    "xai",
    NULL,
};

static const CvProvider *find_provider(const char *name)
{
    for (const CvProvider *provider = cv_providers; provider->name; provider++) {
        if (strcmp(provider->name, name) == 0)
            return provider;
    }
    return NULL;
}

static void report_unknown(const CvModelConfig *model, const char *name, CvPosition position,
                           CvDiagnostics *diagnostics)
{
    g_autoptr(GPtrArray) names = cv_node_names(model->endpoint ? NULL : model->endpoints);

    for (const CvProvider *provider = cv_providers; provider->name; provider++)
        g_ptr_array_add(names, (char *)provider->name);
    cv_report_unknown(diagnostics, position, "provider", name, names);
}

/* An entry of `providers` speaks OpenAI's API unless it names another provider, or shares the name
 * of one. */
static const char *provider_name(const CvModelConfig *model)
{
    const char *named = cv_node_get_text(model->endpoint, "provider");

    if (named)
        return named;
    return model->endpoint && !find_provider(model->provider) ? "openai" : model->provider;
}

const CvProvider *cv_provider_resolve(const CvModelConfig *model, bool is_used,
                                      CvDiagnostics *diagnostics)
{
    const char *name = provider_name(model);
    const CvProvider *provider = find_provider(name);
    const CvNode *named = cv_node_get(model->endpoint, "provider");
    const CvNode *api = cv_node_get(model->endpoint, "api_type");
    CvPosition position = named ? named->position : model->position;

    if (!provider && !g_strv_contains(lacking_providers, name))
        report_unknown(model, name, position, diagnostics);
    else if (!provider && is_used)
        cv_report_error(diagnostics, position,
                        "covey cannot call provider '%s' by name; if it has an OpenAI-compatible "
                        "endpoint, define it under 'providers' with 'base_url' and 'token_key'",
                        name);
    else if (is_used && g_strcmp0(cv_node_text(api), "openai_responses") == 0)
        cv_report_error(diagnostics, api->position,
                        "covey cannot call the Responses API; use openai_chatcompletions");
    return provider;
}

/* Harnesses read the keys of many more providers than covey calls itself. */
void cv_providers_add_keys(CvSecrets *secrets)
{
    static const char *const endings[] = {"_API_KEY", "_AUTH_TOKEN", "_OAUTH_TOKEN"};
    g_auto(GStrv) names = g_listenv();

    for (char **name = names; *name; name++) {
        for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
            if (g_str_has_suffix(*name, endings[i]))
                cv_secrets_add(secrets, g_getenv(*name));
        }
    }
}
