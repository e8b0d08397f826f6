/* What a request costs. */
#include "model/prices.h"
#include "suite.h"

static void test_a_long_prompt_pays_its_tier_for_the_whole_call(void)
{
    const CvPrice price = {{1, 10, 0.1, 2}, 1000, {2, 20, 0.2, 4}};
    CvUsage usage = {.input_tokens = 1000,
                     .cache_read_tokens = 500,
                     .cache_write_tokens = 100,
                     .output_tokens = 10};

    g_assert_cmpfloat_with_epsilon(cv_price_of(&price, &usage), 750e-6, 1e-12);
    usage.input_tokens++;
    g_assert_cmpfloat_with_epsilon(cv_price_of(&price, &usage), 1502e-6, 1e-12);
}

static void test_a_model_is_known_only_under_its_own_provider(void)
{
    const CvModelFacts *facts = cv_model_facts_find("anthropic", "claude-sonnet-4-5");

    g_assert_cmpint(facts->context_tokens, ==, 200000);
    g_assert_cmpfloat(facts->price.usual.output, ==, 15);
    g_assert_null(cv_model_facts_find("ollama", "claude-sonnet-4-5"));
}

static void test_a_dated_name_has_the_price_of_its_model_unless_it_has_its_own(void)
{
    g_assert_cmpstr(cv_model_facts_find("anthropic", "claude-sonnet-4-20250514")->id, ==,
                    "claude-sonnet-4");
    g_assert_cmpstr(cv_model_facts_find("openai", "gpt-5.5-2026-04-23")->id, ==, "gpt-5.5");
    g_assert_cmpfloat(cv_model_facts_find("openai", "gpt-4o-2024-05-13")->price.usual.input, ==, 5);
    g_assert_null(cv_model_facts_find("openai", "gpt-5.5-2026-04-23-turbo"));
    g_assert_null(cv_model_facts_find("openai", ""));
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(a_long_prompt_pays_its_tier_for_the_whole_call),
        CV_TEST(a_model_is_known_only_under_its_own_provider),
        CV_TEST(a_dated_name_has_the_price_of_its_model_unless_it_has_its_own),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
