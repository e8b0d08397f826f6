#include "model/quirks.h"

#include <stdbool.h>

#include "base/text.h"

/* `owner/repo#N` is a report on GitHub. */
typedef struct {
    const char *pattern;
    CvQuirks quirks;
} Row;

/* The patterns are for "provider/model". */
static const Row known[] = {
    /* Together: huggingface/chat-ui#2133. Groq: ray-amjad/hyperwhisper-app#98. NVIDIA:
     * NousResearch/hermes-agent#12152. Cloudflare: Jazee6/cloudflare-ai-web#66. GLM at Mistral:
     * mistralai/mistral-vibe#1118. pi-ai 1.11.0 also sends a cap to the rest. */
    {"^(together|huggingface|groq|nvidia|cloudflare-workers-ai|fireworks|baseten|deepseek"
     "|moonshot)/|^mistral/zai-",
     CV_QUIRK_WANTS_OUTPUT_CAP},

    /* llm-exe/llm-exe#662; and DeepSeek's guide to thinking mode. */
    {"^deepseek/",
     CV_QUIRK_NO_SCHEMA | CV_QUIRK_REQUIRES_REASONING_CONTENT | CV_QUIRK_THINKING_SWITCH},
    /* pi-ai 1.11.0, providers/data/moonshotai.json. */
    {"^moonshot/kimi-k2\\.", CV_QUIRK_THINKING_SWITCH},
    {"^moonshot/kimi-k[3-9]", CV_QUIRK_REQUIRES_REASONING_CONTENT},

    /* Groq and Gemini before 3 refuse: vercel/ai#16540. The engines that serve open models force
     * the answer at once: vllm-project/vllm#39929, ollama/ollama#13750. */
    {"^(?!(azure|anthropic|google)/|.*(gpt-(?!oss)|/o\\d|codex|chat-latest|claude|gemini|grok))"
     "|gemini-[12]\\b",
     CV_QUIRK_NO_SCHEMA_WITH_TOOLS},

    /* The rules are in the tokenizer and the chat template, so they hold on any host:
     * aliou/pi-neuralwatt#12, ggml-org/llama.cpp#19851. */
    {"^mistral/|(mi[sx]|minis|magis|devs|codes|pix|vox)tral",
     CV_QUIRK_ALTERNATING_ROLES | CV_QUIRK_NINE_CHARACTER_IDS},
    /* huggingface/text-generation-inference#3198. */
    {"gemma-?[23]", CV_QUIRK_ALTERNATING_ROLES},

    /* The request types of @mistralai/mistralai 2.7.0 and groq-sdk 1.6.0; Azure has OpenAI's, and
     * Cerebras refuses any member that it does not know: proxysoul/Empryo#209. */
    {"^mistral/", CV_QUIRK_RANDOM_SEED | CV_QUIRK_NO_STREAM_OPTIONS},
    {"^(openai|azure|mistral|groq|cerebras)/", CV_QUIRK_ONLY_OPENAI_SAMPLING},

    /* BerriAI/litellm#15097; and Anthropic's notes on Claude 4.7. */
    {"claude-[a-z]+-4[.-][156]\\b|claude-4[.-][156]\\b", CV_QUIRK_NO_TOP_P_WITH_TEMPERATURE},
    {"claude-([a-z]+-)?(4[.-][7-9]|[5-9])\\b", CV_QUIRK_NO_SAMPLING},
};

#define UNKNOWN                                                                                    \
    "(unsupported|not supported|does not support|unknown|unrecognized|not permitted|forbidden)"
#define REFUSED(member) "\\b" member "\\b.{0,80}" UNKNOWN "|" UNKNOWN ".{0,80}\\b" member "\\b"

/* The patterns are for the message of a refusal. tests/e2e/test_quirks.py has whole messages. */
static const Row shown[] = {
    {"use .max_completion_tokens. instead", CV_QUIRK_MAX_COMPLETION_TOKENS},
    {"\\bmax_(new_|completion_|output_)?tokens\\b"
     "|tokens per minute.*Requested|\\d in the (completion|output)"
     "|requested \\d+ output tokens", /* vllm-project/vllm#42474 */
     CV_QUIRK_SMALLER_OUTPUT_CAP},
    {"response_format|json_schema|json mode|output_config\\.format|output[ _]format|text\\.format"
     "|response_?(json_?)?schema|response mime type|compiled grammar|schema is too complex",
     CV_QUIRK_NO_SCHEMA},
    {"role 'user' after role 'tool'|roles must alternate", CV_QUIRK_ALTERNATING_ROLES},
    {"tool call ids? .*length (of )?9", CV_QUIRK_NINE_CHARACTER_IDS},
    {"missing .?reasoning_content|reasoning_content.{0,40}(is missing|must be passed back)",
     CV_QUIRK_REQUIRES_REASONING_CONTENT},
    {REFUSED("reasoning(_content|_details)?"), CV_QUIRK_NO_PAST_REASONING},
    {"temperature.{0,12}top_p.{0,12}(cannot|may not) both", CV_QUIRK_NO_TOP_P_WITH_TEMPERATURE},
    {REFUSED(
         "(temperature|top_p|(frequency|presence)_?penalty)") "|temperature.{0,12}(is "
                                                              "deprecated|only .{1,4} is allowed)",
     CV_QUIRK_NO_SAMPLING},
    {REFUSED("(top_k|min_p|typical_p|repetition_penalty)"), CV_QUIRK_ONLY_OPENAI_SAMPLING},
    {REFUSED("stream_options"), CV_QUIRK_NO_STREAM_OPTIONS},
    {"tools with reasoning_effort are not supported|only supported in v1/responses",
     CV_QUIRK_NO_REASONING_WITH_TOOLS},
    {"^HTTP (40[45]|501)|Responses API is enabled only", CV_QUIRK_NO_RESPONSES_API},
};

static CvQuirks match(const Row *rows, size_t count, const char *text)
{
    CvQuirks quirks = 0;

    for (size_t i = 0; i < count; i++) {
        if (cv_text_matches_any_case(rows[i].pattern, text))
            quirks |= rows[i].quirks;
    }
    return quirks;
}

CvQuirks cv_quirks_known(const char *provider, const char *id)
{
    g_autofree char *name = g_strconcat(provider, "/", id, NULL);

    return match(known, G_N_ELEMENTS(known), name);
}

CvQuirks cv_quirks_shown_by(const char *message)
{
    return match(shown, G_N_ELEMENTS(shown), message);
}
