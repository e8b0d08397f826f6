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

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(a_long_prompt_pays_its_tier_for_the_whole_call),
        CV_TEST(a_model_is_known_only_under_its_own_provider),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
