/* An agent's models and the bodies of their requests. Nothing here connects to anything. */
#include <glib/gstdio.h>
#include <string.h>

#include "model/fallback_chain.h"
#include "suite.h"

static const char team_file[] =
    "agents:\n"
    "  root: {model: openai/gpt-4o, structured_output: {schema: {type: object}}}\n"
    "  thrifty: {model: large, compaction_model: anthropic/claude-haiku-4-5}\n"
    "  heir: {model: large}\n"
    "models:\n"
    "  large: {provider: openai, model: gpt-5, compaction_model: openai/gpt-4o-mini}\n"
    "  blind: {provider: openai, model: gpt-4o, capabilities: {image: false}}\n";

typedef struct {
    CvDiagnostics *diagnostics;
    CvTeam *team;
    CvFallbackChain *fallback_chain;
} World;

static void world_clear(World *world)
{
    cv_fallback_chain_free(world->fallback_chain);
    cv_team_free(world->team);
    cv_diagnostics_free(world->diagnostics);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, world_clear)

/* `reference` is NULL for the agent's own model. */
static World world_new(const char *agent_name, const char *reference)
{
    static const char *const keys[] = {"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"};
    g_autofree char *path = NULL;
    World world = {.diagnostics = cv_diagnostics_new()};

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        g_setenv(keys[i], "dummy", TRUE);
    g_close(g_file_open_tmp("team-XXXXXX.yaml", &path, NULL), NULL);
    g_assert_true(g_file_set_contents(path, team_file, -1, NULL));
    world.team = cv_team_load(&(CvTeamSource){.path = path}, NULL, world.diagnostics);
    g_remove(path);

    const CvAgentConfig *agent = cv_team_find(world.team, agent_name);
    g_autofree char *typed = g_strdup(reference ? reference : agent->model);

    world.fallback_chain = cv_fallback_chain_new_for(agent, typed, (CvPosition){.source = "/model"},
                                                     world.diagnostics);
    if (world.fallback_chain)
        cv_fallback_chain_prepare(world.fallback_chain, world.diagnostics);
    return world;
}

static const CvModel *model_for(const World *world, CvPurpose purpose)
{
    g_assert_cmpuint(cv_diagnostics_error_count(world->diagnostics), ==, 0);
    return cv_fallback_chain_begin(world->fallback_chain, purpose).model;
}

static void test_a_fallback_chain_can_be_made_from_a_reference_after_loading(void)
{
    g_auto(World) world = world_new("root", "google/gemini-2.5-flash");
    const CvModel *model = model_for(&world, CV_PURPOSE_TURN);

    g_assert_cmpstr(model->label, ==, "google/gemini-2.5-flash");
    g_assert_cmpint(model->context_tokens, ==, 1048576);
    g_assert_nonnull(model->settings.output);
}

static void test_a_bad_reference_gives_no_fallback_chain(void)
{
    g_auto(World) world = world_new("root", "larg");
    g_autofree char *report = cv_diagnostics_format(world.diagnostics);

    g_assert_null(world.fallback_chain);
    g_assert_cmpstr(report, ==, "/model: error: unknown model 'larg'; did you mean 'large'?\n");
}

static void test_an_alloy_has_the_window_of_its_smallest_member(void)
{
    g_auto(World) world = world_new("heir", "large,openai/gpt-4o,openai/unheard-of");

    g_assert_cmpint(cv_fallback_chain_usual(world.fallback_chain)->context_tokens, ==, 128000);
}

static void test_the_agents_compaction_model_beats_the_models(void)
{
    g_auto(World) thrifty = world_new("thrifty", NULL);
    g_auto(World) heir = world_new("heir", NULL);

    g_assert_cmpstr(model_for(&thrifty, CV_PURPOSE_TURN)->id, ==, "gpt-5");
    g_assert_cmpstr(model_for(&thrifty, CV_PURPOSE_SUMMARY)->id, ==, "claude-haiku-4-5");
    g_assert_cmpstr(model_for(&heir, CV_PURPOSE_SUMMARY)->id, ==, "gpt-4o-mini");
}

static void test_a_summary_has_no_output_format(void)
{
    g_auto(World) world = world_new("root", NULL);

    g_assert_nonnull(model_for(&world, CV_PURPOSE_TURN)->settings.output);
    g_assert_null(model_for(&world, CV_PURPOSE_SUMMARY)->settings.output);
}

static void test_the_agents_model_stands_in_for_a_failed_compaction_model(void)
{
    g_auto(World) world = world_new("thrifty", NULL);
    CvAttempt attempt = cv_fallback_chain_begin(world.fallback_chain, CV_PURPOSE_SUMMARY);
    CvFailure failure = {CV_FAILURE_FINAL, (char *)"no such model", .retry_after_ms = -1};
    uint64_t delay_ms = 0;

    g_assert_true(
        cv_fallback_chain_retry(world.fallback_chain, &attempt, &failure, &delay_ms, NULL));
    g_assert_cmpstr(attempt.model->id, ==, "gpt-5");
    g_assert_false(
        cv_fallback_chain_retry(world.fallback_chain, &attempt, &failure, &delay_ms, NULL));
}

/* The header of a PNG image of one pixel. */
#define PIXEL "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptV"

static GPtrArray *history_with_image(const char *media_type)
{
    GPtrArray *history = cv_history_new();
    CvMessage *reply = cv_message_new(CV_ROLE_ASSISTANT, g_strdup(""));
    CvMessage *result = cv_message_new(CV_ROLE_TOOL, g_strdup("Here."));
    CvImage image = {g_strdup(media_type), g_strdup(PIXEL)};

    reply->call_count = 1;
    reply->calls = g_new(CvToolCall, 1);
    *reply->calls = (CvToolCall){g_strdup("c"), g_strdup("look"), g_strdup("{}"), .unmasked = NULL};
    result->images = cv_images_new();
    g_array_append_val(result->images, image);
    g_ptr_array_add(history, cv_message_new(CV_ROLE_USER, g_strdup("Look.")));
    g_ptr_array_add(history, reply);
    g_ptr_array_add(history, result);
    return history;
}

/* `expected` is a part of the body, with ' for ". */
static void assert_image_is_sent_as(const char *reference, const char *media_type,
                                    const char *expected)
{
    g_auto(World) world = world_new("heir", reference);
    const CvModel *model = model_for(&world, CV_PURPOSE_TURN);
    g_autoptr(GPtrArray) tools = g_ptr_array_new();
    g_autoptr(GPtrArray) history = history_with_image(media_type);
    g_autoptr(json_t) body =
        model->codec->encode(&model->settings, &(CvPrompt){"heir", "", tools, history});
    g_autofree char *text = g_strdelimit(cv_json_dump(body), "\"", '\'');

    if (!strstr(text, expected))
        g_error("%s is not in %s", expected, text);
}

static void test_each_api_gets_an_image_in_its_own_form(void)
{
    assert_image_is_sent_as(
        "openai/gpt-4o", "image/png",
        "'tool_call_id':'c'},{'role':'user','content':[{'type':'text','text':'These images are "
        "part of the tool results above.'},"
        "{'type':'image_url','image_url':{'url':'data:image/png;base64," PIXEL "'}}]}");
    assert_image_is_sent_as("openai/gpt-5", "image/png",
                            "'output':[{'type':'input_text','text':'Here.'},"
                            "{'type':'input_image','image_url':'data:image/png;base64," PIXEL "',"
                            "'detail':'auto'}]");
    assert_image_is_sent_as("anthropic/claude-haiku-4-5", "image/png",
                            "'content':[{'type':'text','text':'Here.'},{'type':'image','source':"
                            "{'type':'base64','media_type':'image/png','data':'" PIXEL "'}}]");
    assert_image_is_sent_as("google/gemini-3.5-flash", "image/png",
                            "'response':{'output':'Here.'},"
                            "'parts':[{'inlineData':{'mimeType':'image/png','data':'" PIXEL "'}}]");
    assert_image_is_sent_as("google/gemini-2.5-flash", "image/png",
                            "above.'},{'inlineData':{'mimeType':'image/png','data':'" PIXEL "'}}]");
}

static void test_an_image_that_would_be_refused_becomes_a_note(void)
{
    const char *note = "'Here.\\n[1 image cannot be shown to this model]','tool_call_id':'c'}]";

    assert_image_is_sent_as("blind", "image/png", note);
    assert_image_is_sent_as("openai/gpt-4o", "image/tiff", note);
}

int main(int count, char **arguments)
{
    const CvTest tests[] = {
        CV_TEST(a_fallback_chain_can_be_made_from_a_reference_after_loading),
        CV_TEST(a_bad_reference_gives_no_fallback_chain),
        CV_TEST(an_alloy_has_the_window_of_its_smallest_member),
        CV_TEST(the_agents_compaction_model_beats_the_models),
        CV_TEST(a_summary_has_no_output_format),
        CV_TEST(the_agents_model_stands_in_for_a_failed_compaction_model),
        CV_TEST(each_api_gets_an_image_in_its_own_form),
        CV_TEST(an_image_that_would_be_refused_becomes_a_note),
        {0},
    };

    return cv_run_tests(count, arguments, tests);
}
