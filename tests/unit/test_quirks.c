/* What is known of a server by its address or its model's name. Nothing here connects to one. */
#include "model/providers.h"
#include "suite.h"

static void test_a_service_is_known_by_its_whole_host(void)
{
    g_assert_cmpstr(cv_provider_at("https://API.groq.com/openai/v1")->name, ==, "groq");
    g_assert_cmpstr(cv_provider_at("https://acme.openai.azure.com/openai/v1")->name, ==, "azure");
    g_assert_null(cv_provider_at("https://api.groq.com.example/v1"));
    g_assert_null(cv_provider_at("http://localhost:11434/v1"));
    g_assert_null(cv_provider_at("no URL"));
}

static bool has_quirk(const char *provider, const char *id, CvQuirk quirk)
{
    return (cv_quirks_known(provider, id) & quirk) != 0;
}

/* OPENAI_BASE_URL may lead to any server, so under `openai` too the model's name decides. */
static void test_an_open_model_is_sent_no_schema_with_tools_under_any_provider(void)
{
    const CvQuirk quirk = CV_QUIRK_NO_SCHEMA_WITH_TOOLS;

    g_assert_true(has_quirk("openai", "Qwen/Qwen3-32B", quirk));
    g_assert_true(has_quirk("ollama", "gpt-oss:20b", quirk));
    g_assert_true(has_quirk("openrouter", "google/gemini-2.5-pro", quirk));
    g_assert_false(has_quirk("openai", "o3", quirk));
    g_assert_false(has_quirk("openai", "ft:gpt-4.1:acme", quirk));
    g_assert_false(has_quirk("google", "gemini-flash-latest", quirk));
}

static void test_a_date_is_not_taken_for_a_version_of_claude(void)
{
    g_assert_cmpuint(cv_quirks_known("anthropic", "claude-sonnet-4-20250514"), ==, 0);
    g_assert_cmpuint(cv_quirks_known("anthropic", "claude-3-7-sonnet-20250219"), ==, 0);
    g_assert_true(has_quirk("custom", "us.anthropic.claude-opus-4-7-v1", CV_QUIRK_NO_SAMPLING));
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(a_service_is_known_by_its_whole_host),
        CV_TEST(an_open_model_is_sent_no_schema_with_tools_under_any_provider),
        CV_TEST(a_date_is_not_taken_for_a_version_of_claude),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
