/* What servers and CLIs send. A stream must mean the same however it is cut into pieces. */
#include <string.h>

#include "base/json_series.h"
#include "base/sse.h"
#include "harness/calls.h"
#include "harness/dialogue.h"
#include "harness/drivers.h"
#include "model/decoder.h"
#include "model/lineup.h"
#include "targets.h"
#include "tools/mcp/content.h"
#include "tools/mcp/definition.h"
#include "tools/mcp/headers.h"
#include "tools/mcp/protocol.h"
#include "tools/mcp/reader.h"

#define SECRET "sk-secret-key"

enum {
    SMALL_LIMIT_BYTES = 600 /* so that short inputs reach what happens past a limit */
};

/* Reads `input` in pieces of `size`, and appends all that came of it to `story`. */
typedef void (*ReadFn)(const GString *input, size_t size, const void *variant, GString *story);

static void assert_cuts_do_not_matter(ReadFn read, const GString *input, const void *variant)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    g_autoptr(GString) cut = g_string_new(NULL);

    read(input, input->len, variant, whole);
    read(input, 1 + input->len % 17, variant, cut);
    g_assert_cmpstr(whole->str, ==, cut->str);
    g_assert_cmpmem(whole->str, whole->len, cut->str, cut->len);
}

static void tell(GString *story, const char *text)
{
    cv_fuzz_assert_text(text);
    g_string_append_printf(story, "%s\n", text ? text : "-");
}

static void tell_masked(GString *story, const char *text)
{
    g_assert_true(!text || !strstr(text, SECRET));
    tell(story, text);
}

static const CvSecrets *secrets(void)
{
    static CvSecrets *made;

    if (!made) {
        made = cv_secrets_new();
        cv_secrets_add(made, SECRET);
    }
    return made;
}

typedef struct {
    GString *story;
    CvJsonSeries *series;
} Events;

static void on_event(const char *data, size_t length, void *user)
{
    Events *events = user;
    g_autoptr(json_t) parsed = cv_json_parse(data, length, NULL);
    const json_t *patched = cv_json_series_parse(events->series, data, length, NULL);

    g_assert_true(length > 0 && data[length] == '\0');
    g_assert_true(parsed ? json_equal(parsed, patched) : !patched);
    g_string_append_c(g_string_append_len(events->story, data, (gssize)length), '|');
}

static void read_events(const GString *input, size_t size, const void *variant G_GNUC_UNUSED,
                        GString *story)
{
    g_autoptr(CvJsonSeries) series = cv_json_series_new();
    Events events = {story, series};
    g_autoptr(CvSse) sse = cv_sse_new(SMALL_LIMIT_BYTES, on_event, &events);

    for (size_t at = 0; at < input->len; at += size) {
        if (!cv_sse_feed(sse, input->str + at, MIN(size, input->len - at), NULL))
            return;
    }
    g_string_append_printf(story, "%s %" G_GUINT64_FORMAT, cv_sse_last_id(sse),
                           cv_sse_retry_ms(sse, 0));
    g_string_append(story, cv_sse_remainder(sse));
}

void cv_fuzz_sse(const GString *input)
{
    assert_cuts_do_not_matter(read_events, input, NULL);
}

static const char *const model_names[] = {"openai/gpt-4o", "openai/gpt-5",
                                          "anthropic/claude-sonnet-4-5", "google/gemini-2.5-flash"};

/* Made once, and kept. */
static const CvModel *model_at(size_t index)
{
    static const char *const keys[] = {"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"};
    static const char team_file[] = "agents: {root: {model: openai/gpt-4o}}";
    static CvLineup *lineups[G_N_ELEMENTS(model_names)];
    static CvTeam *team;
    g_autoptr(CvDiagnostics) diagnostics = cv_diagnostics_new();

    if (!team) {
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            g_setenv(keys[i], SECRET, TRUE);
        cv_fuzz_write("team.yaml", team_file, strlen(team_file));
        team = cv_team_load(&(CvTeamSource){.path = "team.yaml"}, NULL, diagnostics);
    }
    if (!lineups[index]) {
        lineups[index] = cv_lineup_new_for(cv_team_agent_at(team, 0), model_names[index],
                                           (CvPosition){.source = "model"}, diagnostics);
        cv_lineup_prepare(lineups[index], diagnostics);
    }
    return cv_lineup_usual(lineups[index]);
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
    cv_model_set_cost(model, &reply->usage);
    cv_usage_add(&total, &reply->usage);
    cv_usage_add(&total, &reply->usage);
    g_assert_true(total.input_tokens >= 0 && total.output_tokens >= 0 && total.cost >= 0);
    tell_masked(story, message->text);
    tell(story, state);
    g_string_append_printf(story, "%d %d %f\n", reply->stop, reply->failure.kind, total.cost);
    for (size_t i = 0; i < message->call_count; i++) {
        tell(story, message->calls[i].name);
        tell_masked(story, message->calls[i].arguments);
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

    cv_reply_init(&reply, secrets(), on_delta, streamed);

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
        assert_cuts_do_not_matter(read_reply, input, model_at(i));
    cv_failure_set_from_body(&refusal, 429, input->str, input->len);
    cv_fuzz_assert_text(refusal.message);
    cv_failure_clear(&refusal);
    g_assert_cmpint(cv_failure_parse_retry_after(NULL, input->str), >=, -1);
    g_assert_cmpint(cv_failure_parse_retry_after(input->str, NULL), >=, -1);
}

static void tell_news(GString *story, CvDialogue *dialogue, const CvNews *news)
{
    const CvUsage *total = &news->meter.total;

    g_assert_true(total->input_tokens >= 0 && total->output_tokens >= 0 && total->cost >= 0);
    /* Where one piece of text ends and the next begins does depend on the cuts. */
    if (news->type == CV_NEWS_TEXT || news->type == CV_NEWS_REASONING)
        return;
    g_string_append_printf(story, "%d %d ", news->type, news->is_error);
    tell_masked(story, news->text);
    for (size_t i = 0; i < json_array_size(news->calls); i++)
        tell(story, cv_call_action(json_array_get(news->calls, i), "/project").tool);
    if (news->type == CV_NEWS_QUESTION)
        cv_dialogue_answer(dialogue, news, story->len % 2 ? "no" : NULL);
}

static void read_harness(const GString *input, size_t size, const void *driver, GString *story)
{
    CvPolicy *policy = cv_policy_new(CV_SAFETY_DEFAULT);
    CvHarnessJob job = {
        .instruction = "", .message = "Do the task.", .directory = "/project", .policy = policy};
    CvDialogue *dialogue = cv_dialogue_new(driver, &job, secrets());

    for (size_t at = 0; at < input->len; at += size)
        cv_dialogue_feed(dialogue, input->str + at, MIN(size, input->len - at));
    cv_dialogue_steer(dialogue, "Be brief.");
    cv_dialogue_feed_errors(dialogue, input->str, input->len);
    cv_dialogue_interrupt(dialogue);
    cv_dialogue_allowed_silence_ms(dialogue);
    cv_dialogue_end(dialogue);
    for (CvNews *news; (news = cv_dialogue_take_news(dialogue)); cv_news_free(news))
        tell_news(story, dialogue, news);

    g_autofree char *errors = cv_dialogue_error_tail(dialogue);

    cv_fuzz_assert_printable(errors);
    cv_dialogue_free(dialogue);
    cv_policy_free(policy);
}

void cv_fuzz_harness(const GString *input)
{
    for (const CvDriver *const *driver = cv_drivers; *driver; driver++)
        assert_cuts_do_not_matter(read_harness, input, *driver);
}

/* Its defaults stand in for the arguments of a call. */
static void use_mcp_tool(const json_t *definition)
{
    json_t *schema = json_object_get(definition, "inputSchema");
    json_t *defaults = json_object_get(schema, "default");
    CvTool *tool = cv_mcp_tool_new(definition, NULL, (char *[]){NULL});

    if (tool && json_is_object(defaults) && cv_mcp_header_marks_are_valid(schema)) {
        g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(json_t) parameters =
            json_pack("{sO so}", "name", json_object_get(definition, "name"), "arguments",
                      cv_mcp_tool_arguments(schema, defaults));
        g_autoptr(json_t) call = cv_mcp_message(1, "tools/call", parameters, CV_MCP_MODERN_VERSION);

        cv_mcp_add_mirror_headers(headers, call, schema);
        for (guint i = 0; i < headers->len; i++)
            g_assert_null(strpbrk(headers->pdata[i], "\r\n"));
    }
    g_clear_pointer(&tool, cv_mcp_tool_free);
}

static void on_mcp_message(const json_t *message, void *story)
{
    const json_t *result = json_object_get(message, "result");
    const json_t *tools = json_object_get(result, "tools");
    g_autoptr(GArray) images = cv_images_new();
    g_autofree char *content = cv_mcp_read_content(result, images);
    g_autofree char *progress = cv_mcp_progress_text(json_object_get(message, "params"));
    g_autoptr(json_t) parameters = json_object();
    g_autoptr(GError) error = NULL;

    if (json_object_get(message, "id"))
        json_decref(cv_mcp_answer(message));
    cv_mcp_decline_input(result, parameters, NULL);
    cv_mcp_check_reply(message, &error);
    g_string_append_printf(story, "%" G_GINT64_FORMAT " %d %d\n", cv_mcp_reply_id(message),
                           cv_mcp_read_probe(message), error != NULL);
    tell(story, content);
    tell(story, progress);
    for (size_t i = 0; i < json_array_size(tools); i++)
        use_mcp_tool(json_array_get(tools, i));
}

static void on_mcp_text(const char *text, void *story G_GNUC_UNUSED)
{
    g_assert_nonnull(text);
}

static void read_mcp(const GString *input, size_t size, const void *framing, GString *story)
{
    static const CvMcpReaderHandler handler = {on_mcp_message, on_mcp_text};
    g_autoptr(CvMcpReader) reader =
        cv_mcp_reader_new(*(const CvMcpFraming *)framing, SMALL_LIMIT_BYTES, &handler, story);

    for (size_t at = 0; at < input->len; at += size)
        cv_mcp_reader_feed(reader, input->str + at, MIN(size, input->len - at));
    cv_mcp_reader_finish(reader);
}

void cv_fuzz_mcp(const GString *input)
{
    for (CvMcpFraming framing = 0; framing <= CV_MCP_FRAMING_WHOLE; framing++)
        assert_cuts_do_not_matter(read_mcp, input, &framing);
}
