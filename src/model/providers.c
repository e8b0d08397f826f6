#include "model/providers.h"

#include <string.h>

enum {
    /* Local servers queue requests silently, which would look like a stall. */
    LOCAL_MAX_PARALLEL = 2
};

const CvProvider cv_providers[] = {
    {"anthropic", &cv_codec_anthropic, "https://api.anthropic.com",
     .key_variable = "ANTHROPIC_API_KEY", .url_variable = "ANTHROPIC_BASE_URL",
     .auto_model = "claude-sonnet-5-6"},
    {"openai", &cv_codec_openai_chat, "https://api.openai.com/v1", .key_variable = "OPENAI_API_KEY",
     .url_variable = "OPENAI_BASE_URL", .auto_model = "gpt-6.2-sol", .has_responses = true},
    {"google", &cv_codec_gemini, "https://generativelanguage.googleapis.com",
     .key_variable = "GOOGLE_API_KEY", .other_key_variable = "GEMINI_API_KEY",
     .url_variable = "GOOGLE_GEMINI_BASE_URL", .auto_model = "gemini-3.8-flash"},
    {"mistral", &cv_codec_openai_chat, "https://api.mistral.ai/v1",
     .key_variable = "MISTRAL_API_KEY", .auto_model = "mistral-small-latest"},
    {"openrouter", &cv_codec_openai_chat, "https://openrouter.ai/api/v1",
     .key_variable = "OPENROUTER_API_KEY", .auto_model = "anthropic/claude-sonnet-5.6"},
    {"atlascloud", &cv_codec_openai_chat, "https://api.atlascloud.ai/v1",
     .key_variable = "ATLASCLOUD_API_KEY", .auto_model = "qwen/qwen3.8-max"},
    {"baseten", &cv_codec_openai_chat, "https://inference.baseten.co/v1",
     .key_variable = "BASETEN_API_KEY", .auto_model = "zai-org/GLM-5.3"},
    {"ovhcloud", &cv_codec_openai_chat, "https://oai.endpoints.kepler.ai.cloud.ovh.net/v1",
     .key_variable = "OVH_AI_ENDPOINTS_ACCESS_TOKEN", .auto_model = "Qwen3.5-397B-A17B"},
    {"groq", &cv_codec_openai_chat, "https://api.groq.com/openai/v1",
     .key_variable = "GROQ_API_KEY", .auto_model = "openai/gpt-oss-120b"},
    {"fireworks", &cv_codec_openai_chat, "https://api.fireworks.ai/inference/v1",
     .key_variable = "FIREWORKS_API_KEY", .other_name = "fireworks-ai",
     .auto_model = "accounts/fireworks/models/kimi-k3p1-pro"},
    {"deepseek", &cv_codec_openai_chat, "https://api.deepseek.com/v1",
     .key_variable = "DEEPSEEK_API_KEY", .auto_model = "deepseek-v4-pro"},
    {"cerebras", &cv_codec_openai_chat, "https://api.cerebras.ai/v1",
     .key_variable = "CEREBRAS_API_KEY", .auto_model = "gpt-oss-120b"},
    {"together", &cv_codec_openai_chat, "https://api.together.xyz/v1",
     .key_variable = "TOGETHER_API_KEY", .other_name = "togetherai",
     .auto_model = "moonshotai/Kimi-K3.1-Pro"},
    {"huggingface", &cv_codec_openai_chat, "https://router.huggingface.co/v1",
     .key_variable = "HF_TOKEN", .auto_model = "moonshotai/Kimi-K3.1-Pro"},
    {"moonshot", &cv_codec_openai_chat, "https://api.moonshot.ai/v1",
     .key_variable = "MOONSHOT_API_KEY", .other_name = "moonshotai", .auto_model = "kimi-k3.1-pro"},
    {"vercel", &cv_codec_openai_chat, "https://ai-gateway.vercel.sh/v1",
     .key_variable = "AI_GATEWAY_API_KEY", .auto_model = "openai/gpt-6.2-sol"},
    {"opencode", &cv_codec_openai_chat, "https://opencode.ai/zen/v1",
     .key_variable = "OPENCODE_API_KEY", .other_name = "opencode-zen",
     .auto_model = "deepseek-v4.1-flash-free", .has_responses = true},
    {"dmr", &cv_codec_openai_chat, "http://127.0.0.1:12434/engines/v1", .key_variable = NULL,
     .url_variable = "MODEL_RUNNER_HOST", .auto_model = "ai/qwen3:latest",
     .max_parallel = LOCAL_MAX_PARALLEL, .dialect = CV_DIALECT_MODEL_RUNNER},
    {"ollama", &cv_codec_openai_chat, "http://localhost:11434/v1", .key_variable = NULL,
     .max_parallel = LOCAL_MAX_PARALLEL, .dialect = CV_DIALECT_OLLAMA},
    {"azure", &cv_codec_openai_chat, NULL, .key_variable = "AZURE_API_KEY"},
    {"cloudflare-ai-gateway", &cv_codec_openai_chat,
     "https://gateway.ai.cloudflare.com/v1/${CLOUDFLARE_ACCOUNT_ID}/${CLOUDFLARE_GATEWAY_ID}/"
     "compat",
     .key_variable = "CLOUDFLARE_API_TOKEN"},
    {"cloudflare-workers-ai", &cv_codec_openai_chat,
     "https://api.cloudflare.com/client/v4/accounts/${CLOUDFLARE_ACCOUNT_ID}/ai/v1",
     .key_variable = "CLOUDFLARE_API_TOKEN"},
    {"github-copilot", &cv_codec_openai_chat, "https://api.githubcopilot.com",
     .key_variable = "GITHUB_TOKEN", .other_key_variable = "GH_TOKEN",
     .header = "Copilot-Integration-Id: copilot-developer-cli", .has_responses = true},
    {"minimax", &cv_codec_openai_chat, "https://api.minimax.io/v1",
     .key_variable = "MINIMAX_API_KEY"},
    {"nebius", &cv_codec_openai_chat, "https://api.studio.nebius.com/v1",
     .key_variable = "NEBIUS_API_KEY"},
    {"nvidia", &cv_codec_openai_chat, "https://integrate.api.nvidia.com/v1",
     .key_variable = "NVIDIA_API_KEY"},
    {"opencode-go", &cv_codec_openai_chat, "https://opencode.ai/zen/go/v1",
     .key_variable = "OPENCODE_API_KEY"},
    {"requesty", &cv_codec_openai_chat, "https://router.requesty.ai/v1",
     .key_variable = "REQUESTY_API_KEY"},
    {"xai", &cv_codec_openai_chat, "https://api.x.ai/v1", .key_variable = "XAI_API_KEY"},
    {.name = "scripted"},
    {0},
};

/* Docker Agent's other providers, so that naming one is not taken for a misspelling. */
static const char *const lacking_providers[] = {"amazon-bedrock", "chatgpt", NULL};

static const CvProvider *find_provider(const char *name)
{
    for (const CvProvider *provider = cv_providers; provider->name; provider++) {
        if (strcmp(provider->name, name) == 0 || g_strcmp0(provider->other_name, name) == 0)
            return provider;
    }
    return NULL;
}

static char *host_of(const char *url)
{
    char *host = NULL;

    g_uri_split_network(url, G_URI_FLAGS_PARSE_RELAXED, NULL, &host, NULL, NULL);
    return host;
}

/* Local servers share their host, and Azure has one for each customer. */
const CvProvider *cv_provider_at(const char *base_url)
{
    g_autofree char *host = host_of(base_url);

    if (host && g_str_has_suffix(host, ".openai.azure.com"))
        return find_provider("azure");
    for (const CvProvider *provider = cv_providers; host && provider->name; provider++) {
        g_autofree char *own = provider->base_url ? host_of(provider->base_url) : NULL;

        if (own && provider->key_variable && g_ascii_strcasecmp(own, host) == 0)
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

const char *cv_provider_lacking(const CvModelConfig *model)
{
    const char *name = provider_name(model);

    /* Without these options the prompts would go to another service, under other terms. */
    if (strcmp(name, "google") == 0 &&
        (cv_model_option(model, "project") || cv_model_option(model, "location")))
        return "Vertex AI";
    return g_strv_contains(lacking_providers, name) ? name : NULL;
}

const CvProvider *cv_provider_resolve(const CvModelConfig *model, CvDiagnostics *diagnostics)
{
    const CvProvider *provider = find_provider(provider_name(model));
    const CvNode *named = cv_node_get(model->endpoint, "provider");

    if (cv_provider_lacking(model))
        return NULL;
    if (!provider)
        report_unknown(model, provider_name(model), named ? named->position : model->position,
                       diagnostics);
    return provider;
}

static void add_key(CvSecrets *secrets, const char *variable)
{
    if (variable)
        cv_secrets_add(secrets, g_getenv(variable));
}

/* Coding CLIs read the keys of many more providers than covey calls itself. */
void cv_providers_add_keys(CvSecrets *secrets)
{
    static const char *const endings[] = {"_API_KEY", "_AUTH_TOKEN", "_OAUTH_TOKEN"};
    g_auto(GStrv) names = g_listenv();

    for (const CvProvider *provider = cv_providers; provider->name; provider++) {
        add_key(secrets, provider->key_variable);
        add_key(secrets, provider->other_key_variable);
    }
    for (char **name = names; *name; name++) {
        for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
            if (g_str_has_suffix(*name, endings[i]))
                add_key(secrets, *name);
        }
    }
}
