/* What a model's server sends, in each API. */
#include <string.h>

#include "checks.h"
#include "model/billing.h"
#include "model/decoder.h"
#include "model/fallback_chain.h"
#include "story.h"
#include "targets.h"

static const char *const model_names[] = {"openai/gpt-4o", "openai/gpt-5",
                                          "anthropic/claude-sonnet-4-5", "google/gemini-2.5-flash"};

/* Made once, and kept. */
static const CvModel *model_at(size_t index)
{
    static const char *const keys[] = {"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"};
    static const char team_file[] = "agents: {root: {model: openai/gpt-4o}}";
    static CvFallbackChain *lineups[G_N_ELEMENTS(model_names)];
    static CvTeam *team;
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();

    if (!team) {
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            g_setenv(keys[i], CV_FUZZ_SECRET, TRUE);
        cv_fuzz_write("team.yaml", team_file, strlen(team_file));
        team = cv_team_load(&(CvTeamSource){.path = "team.yaml"}, NULL, diagnostics);
    }
    if (!lineups[index]) {
        lineups[index] = cv_fallback_chain_new_for(cv_team_agent_at(team, 0), model_names[index],
                                                   (CvPosition){.source = "model"}, diagnostics);
        cv_fallback_chain_prepare(lineups[index], diagnostics);
    }
    return cv_fallback_chain_usual(lineups[index]);
}

/* Whatever a model replied goes back to it in the next request. */
static void send_back(const CvModel *model, CvMessage *reply)
{
    g_autoptr(GPtrArray) tools = g_ptr_array_new();
    g_autoptr(GPtrArray) history = cv_history_new();

    g_ptr_array_add(history, cv_message_new(CV_ROLE_USER, g_strdup("Begin.")));
    g_ptr_array_add(history, cv_message_ref(reply));
    for (size_t i = 0; i < reply->call_count; i++) {
        CvMessage *result = cv_message_new(CV_ROLE_TOOL, g_strdup("Done."));

        result->call_id = g_strdup(reply->calls[i].id);
        g_ptr_array_add(history, result);
    }
    g_ptr_array_add(history, cv_message_new(CV_ROLE_USER, g_strdup("Go on.")));

    g_autoptr(json_t) body =
        model->codec->encode(&model->settings, &(CvPrompt){"root", "", tools, history});

    g_assert_nonnull(body);
}

static void tell_reply(GString *story, const CvModel *model, CvReply *reply)
{
    g_autofree char *state = reply->provider_state ? cv_json_dump(reply->provider_state) : NULL;
    g_autoptr(CvMessage) message = cv_reply_to_message(reply);
    CvUsage total = {0};

    g_assert_true(reply->stop != CV_STOP_NONE || reply->failure.kind != CV_FAILURE_NONE);
    cv_billing_settle(model, reply, &reply->usage);
    cv_usage_add(&total, &reply->usage);
    cv_usage_add(&total, &reply->usage);
    g_assert_true(total.input_tokens >= 0 && total.output_tokens >= 0 && total.cost >= 0);
    cv_fuzz_tell_masked(story, message->text);
    cv_fuzz_tell(story, state);
    g_string_append_printf(story, "%d %d %f\n", reply->stop, reply->failure.kind, total.cost);
    for (size_t i = 0; i < message->call_count; i++) {
        cv_fuzz_tell(story, message->calls[i].name);
        cv_fuzz_tell_masked(story, message->calls[i].arguments);
    }
    send_back(model, message);
}

static void on_delta(CvChannel channel, const char *text, size_t length, void *streamed)
{
    g_assert_true(length > 0 && g_utf8_validate_len(text, length, NULL));
    if (channel == CV_CHANNEL_TEXT)
        g_string_append_len(streamed, text, (gssize)length);
}

static void read_reply(const GString *input, size_t size, const void *variant, GString *story)
{
    const CvModel *model = variant;
    g_autoptr(GString) streamed = g_string_new(NULL);
    CvReply reply;

    cv_reply_init(&reply, cv_fuzz_secrets(), on_delta, streamed);

    g_autoptr(CvDecoder) decoder = cv_decoder_new(model->codec, &reply);

    for (size_t at = 0; at < input->len; at += size)
        cv_decoder_feed(decoder, input->str + at, MIN(size, input->len - at));
    cv_decoder_end(decoder, 200, NULL);
    cv_reply_flush(&reply);
    g_assert_cmpstr(streamed->str, ==, reply.text->str);
    tell_reply(story, model, &reply);
    cv_reply_clear(&reply);
}

void cv_fuzz_provider(const GString *input)
{
    CvFailure refusal = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(model_names); i++)
        cv_fuzz_assert_cuts_do_not_matter(read_reply, input, model_at(i));
    cv_failure_set_from_body(&refusal, 429, input->str, input->len);
    cv_fuzz_assert_text(refusal.message);
    cv_failure_clear(&refusal);
    g_assert_cmpint(cv_failure_parse_retry_after(NULL, input->str), >=, -1);
    g_assert_cmpint(cv_failure_parse_retry_after(input->str, NULL), >=, -1);
}
