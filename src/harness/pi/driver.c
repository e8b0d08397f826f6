/* Drives pi, which has no permissions of its own. An extension, the gate, asks about each call. */
#include <string.h>

#include "base/error.h"
#include "harness/calls.h"
#include "harness/connection.h"
#include "harness/context_files.h"
#include "harness/gate.h"
#include "harness/keys.h"
#include "harness/launch.h"
#include "harness/pi/gate.h"
#include "harness/settings.h"

/* Other settings, such as shellCommandPrefix and packages, can run commands. */
static const char *const harmless_settings[] = {
    "compaction",    "defaultModel", "defaultProvider", "defaultThinkingLevel",
    "enabledModels", "extensions",   "prompts",         "retry",
    "skills",        "theme",        "themes",          NULL,
};

static const CvContextFilePlaces context_files = {
    .choices = {"AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"},
    .user_variable = "PI_CODING_AGENT_DIR",
    .user_folder = "~/.pi/agent",
};

static const CvToolName tool_names[] = {
    {"bash", "shell", {{"command", "cmd"}, {"cwd", "cwd"}}},
    {"read", "read_file", {{0}}},
    {"write", "write_file", {{0}}},
    {"edit", "edit_file", {{0}}},
    {"grep", "search_files_content", {{"pattern", "query"}}},
    {"find", "directory_tree", {{0}}},
    {"ls", "list_directory", {{0}}},
    {0},
};

typedef struct {
    const CvHarnessJob *job;
    CvMeter meter;
    bool has_ended;  /* cleared when pi starts again, to retry or after compacting */
    bool has_prompt; /* so any further message of the user's is steering */
    bool has_replied;
    char *session;
    char *failure; /* of the last reply */
} Pi;

static bool confine(const CvHarnessJob *job, CvLaunch *launch, GError **error)
{
    static const char *const prompts[] = {".pi/SYSTEM.md", ".pi/APPEND_SYSTEM.md"};
    g_autofree char *risk =
        cv_settings_find_risk(job->directory, ".pi/settings.json", harmless_settings);

    if (risk)
        return cv_fail(error,
                       "it could run commands unasked because of %s; remove that, or use "
                       "--yolo with no deny rule",
                       risk);
    for (size_t i = 0; i < G_N_ELEMENTS(prompts); i++) {
        g_autofree char *path = g_build_filename(job->directory, prompts[i], NULL);

        if (cv_context_file_is_hidden(job, job->directory, path))
            return cv_fail(error,
                           "it could put %s in its prompt, and the rules do not allow reading "
                           "that; move it away",
                           path);
    }
    cv_launch_add(launch, "--no-context-files", NULL);
    return true;
}

static void grant_keys(const CvHarnessJob *job, CvLaunch *launch)
{
    g_autofree char *folder =
        cv_launch_settings_folder(launch, context_files.user_variable, context_files.user_folder);

    cv_launch_grant_model_keys(launch, job->model);
    cv_launch_grant_keys_named_in(launch, folder, "models.json");
    cv_launch_grant_keys_named_in(launch, folder, "auth.json");
}

static bool prepare(const CvHarnessJob *job, CvLaunch *launch, GError **error)
{
    if (!cv_harness_job_is_unbound(job) && !confine(job, launch, error))
        return false;
    grant_keys(job, launch);
    /* Without the last three tools pi could search only through its shell, which needs approval. */
    cv_launch_add(launch, "--tools", "read,bash,edit,write,grep,find,ls", NULL);
    cv_launch_add(launch, "--mode", "rpc", "--no-extensions", "--no-prompt-templates", NULL);
    cv_launch_add_option(launch, "--model", job->model);
    cv_launch_add_option(launch, "--thinking", cv_node_get_text(job->options, "effort"));
    cv_launch_add_option(launch, "--session", job->session);

    g_autofree char *gate = cv_gate_write(launch, cv_pi_gate, error);

    cv_launch_add_option(launch, "--extension", gate);
    return gate && cv_launch_add_file(launch, "--append-system-prompt", "instruction.md",
                                      job->instruction, error);
}

static void ask_for_state(CvHarnessConnection *connection)
{
    cv_harness_connection_send(connection, json_pack("{ss}", "type", "get_state"));
}

/* A message that starts with "/" would be taken for a command; after a space it is text. */
static void send_message(CvHarnessConnection *connection, const char *type, const char *message)
{
    g_autofree char *text = g_strconcat(message[0] == '/' ? " " : "", message, NULL);

    cv_harness_connection_send(connection,
                               json_pack("{ss so}", "type", type, "message", cv_json_text(text)));
}

static void *open_connection(const CvHarnessJob *job, CvHarnessConnection *connection)
{
    ask_for_state(connection);
    send_message(connection, "prompt", job->message);
    cv_harness_connection_note_readable(connection, "~/.pi/agent/skills");
    cv_harness_connection_note_readable(connection, "~/.agents/skills");
    return g_memdup2(&(Pi){.job = job}, sizeof(Pi));
}

static bool steer(void *state, const char *message, CvHarnessConnection *connection)
{
    const Pi *pi = state;

    if (pi->has_prompt)
        send_message(connection, "steer", message);
    return pi->has_prompt;
}

/* pi saves a new conversation only once it contains a whole reply. */
static void decode_message_start(Pi *pi, const json_t *message, CvHarnessConnection *connection)
{
    if (cv_json_text_is(message, "role", "assistant"))
        cv_harness_connection_note_reply(connection, pi->has_replied ? pi->session : NULL);
    else if (cv_json_text_is(message, "role", "user") && pi->has_prompt)
        cv_harness_connection_note_heard(connection);
    else if (cv_json_text_is(message, "role", "user"))
        pi->has_prompt = true;
}

static void meter_usage(Pi *pi, const json_t *usage, CvHarnessConnection *connection)
{
    CvUsage request = {
        .cache_read_tokens = cv_json_get_count(usage, "cacheRead"),
        .cache_write_tokens = cv_json_get_count(usage, "cacheWrite"),
        .output_tokens = cv_json_get_count(usage, "output"),
        .cost = cv_json_get_amount(json_object_get(usage, "cost"), "total"),
    };

    request.input_tokens =
        cv_json_get_count(usage, "input") + request.cache_read_tokens + request.cache_write_tokens;
    if (cv_usage_tokens(&request) == 0)
        return;
    cv_usage_add(&pi->meter.total, &request);
    /* pi reports a cost of 0 for a model that it does not know. */
    pi->meter.has_cost = pi->meter.total.cost > 0;
    pi->meter.total.estimated = !cv_harness_has_key(pi->meter.provider);
    pi->meter.context.tokens = cv_usage_tokens(&request);
    cv_harness_connection_meter(connection, pi->meter);
}

static void decode_reply(Pi *pi, const json_t *message, CvHarnessConnection *connection)
{
    const char *reason = cv_json_get_text(message, "errorMessage");

    pi->has_replied = true;
    cv_harness_connection_note_reply(connection, pi->session);
    pi->meter.provider = g_intern_string(cv_json_get_text(message, "provider"));
    pi->meter.model = g_intern_string(cv_json_get_text(message, "model"));
    meter_usage(pi, json_object_get(message, "usage"), connection);
    g_clear_pointer(&pi->failure, g_free);
    if (cv_json_text_is(message, "stopReason", "length"))
        pi->failure = g_strdup("the reply was cut off at the model's output limit");
    if (cv_json_text_is(message, "stopReason", "error") ||
        cv_json_text_is(message, "stopReason", "aborted"))
        pi->failure = g_strdup(reason ? reason : "the request failed");
    else
        cv_harness_connection_end_message(connection, NULL);
}

static void decode_update(const json_t *update, CvHarnessConnection *connection)
{
    const json_t *delta = json_object_get(update, "delta");

    if (cv_json_text_is(update, "type", "text_delta"))
        cv_harness_connection_add_text(connection, CV_CHANNEL_TEXT, delta);
    else if (cv_json_text_is(update, "type", "thinking_delta"))
        cv_harness_connection_add_text(connection, CV_CHANNEL_REASONING, delta);
}

/* Takes `value`. */
static void send_answer(const json_t *question, json_t *value, CvHarnessConnection *connection)
{
    g_autofree char *text = cv_json_dump(value);

    json_decref(value);
    cv_harness_connection_send(connection,
                               json_pack("{ss sO? ss}", "type", "extension_ui_response", "id",
                                         json_object_get(question, "id"), "value", text));
}

static void answer(void *state G_GNUC_UNUSED, json_t *question, const char *refusal,
                   CvHarnessConnection *connection)
{
    send_answer(question, refusal ? cv_json_text(refusal) : json_true(), connection);
}

static void decode_question(const Pi *pi, json_t *event, CvHarnessConnection *connection)
{
    const char *text = cv_json_get_text(event, "placeholder");
    g_autoptr(json_t) call = text ? cv_json_parse_lossy(text, strlen(text), NULL) : NULL;

    /* The gate takes a cancelled question for a refusal. */
    if (!cv_json_text_is(event, "title", "covey") || !json_is_object(call)) {
        cv_harness_connection_send(connection,
                                   json_pack("{ss sO? sb}", "type", "extension_ui_response", "id",
                                             json_object_get(event, "id"), "cancelled", true));
        return;
    }

    json_t *verdicts = cv_gate_find_hidden(pi->job, call);

    if (verdicts)
        send_answer(event, verdicts, connection);
    else
        cv_harness_connection_ask(connection, cv_json_get_text(call, "id"),
                                  cv_calls_translate(tool_names, cv_json_get_text(call, "tool"),
                                                     json_object_get(call, "input")),
                                  event);
}

/* pi exits with 0 whatever happened, so its last reply decides the outcome. */
static void conclude(void *state, CvHarnessConnection *connection)
{
    const Pi *pi = state;

    if (pi->has_ended && pi->failure)
        cv_harness_connection_fail(connection, pi->failure);
    else if (pi->has_ended && pi->has_replied)
        cv_harness_connection_complete(connection);
    else if (pi->has_ended)
        cv_harness_connection_fail(connection, "it ended without a reply");
}

static void decode_response(Pi *pi, const json_t *event, CvHarnessConnection *connection)
{
    const json_t *state = json_object_get(event, "data");

    if (json_is_false(json_object_get(event, "success")))
        cv_harness_connection_fail(connection, cv_json_get_text(event, "error"));
    if (!cv_json_text_is(event, "command", "get_state"))
        return;
    if (!pi->session)
        pi->session = g_strdup(cv_json_get_text(state, "sessionId"));
    pi->meter.context.limit = cv_json_get_count(json_object_get(state, "model"), "contextWindow");
    if (!json_is_true(json_object_get(state, "isStreaming")) &&
        !json_is_true(json_object_get(state, "isCompacting")))
        conclude(pi, connection);
}

static void decode_retry(const json_t *event, CvHarnessConnection *connection)
{
    const char *reason = cv_json_get_text(event, "errorMessage");
    bool is_rate_limit = reason && g_str_has_prefix(reason, "429");

    cv_harness_connection_note_retry(connection, reason, cv_json_get_integer(event, "delayMs", 0),
                                     is_rate_limit ? CV_RETRY_CAUSE_RATE_LIMIT
                                                   : CV_RETRY_CAUSE_FAULT);
}

/* Versions before 1.0 never say that they have settled. Asking for their state tells: by the time
 * they answer, they have announced any retry. */
static void decode_progress(Pi *pi, const json_t *event, CvHarnessConnection *connection)
{
    if (cv_json_text_is(event, "type", "agent_start")) {
        pi->has_ended = false;
    } else if (cv_json_text_is(event, "type", "agent_end")) {
        pi->has_ended = true;
        ask_for_state(connection);
    } else if (cv_json_text_is(event, "type", "auto_retry_start")) {
        pi->has_ended = false;
        decode_retry(event, connection);
    } else if (cv_json_text_is(event, "type", "compaction_end")) {
        meter_usage(pi, json_object_get(json_object_get(event, "result"), "usage"), connection);
        pi->has_ended &= !json_is_true(json_object_get(event, "willRetry"));
        ask_for_state(connection);
    } else if (cv_json_text_is(event, "type", "agent_settled")) {
        pi->has_ended = true;
        conclude(pi, connection);
    }
}

static void end_call(const json_t *event, CvHarnessConnection *connection)
{
    const json_t *result = json_object_get(event, "result");

    cv_harness_connection_note_readable(
        connection, cv_json_get_text(json_object_get(result, "details"), "fullOutputPath"));
    cv_harness_connection_end_call(connection, cv_json_get_text(event, "toolCallId"),
                                   json_object_get(result, "content"),
                                   json_is_true(json_object_get(event, "isError")));
}

static void decode(void *state, json_t *event, CvHarnessConnection *connection)
{
    const json_t *message = json_object_get(event, "message");
    const char *call_id = cv_json_get_text(event, "toolCallId");

    if (cv_json_text_is(event, "type", "message_update"))
        decode_update(json_object_get(event, "assistantMessageEvent"), connection);
    else if (cv_json_text_is(event, "type", "message_start"))
        decode_message_start(state, message, connection);
    else if (cv_json_text_is(event, "type", "message_end") &&
             cv_json_text_is(message, "role", "assistant"))
        decode_reply(state, message, connection);
    else if (cv_json_text_is(event, "type", "tool_execution_start"))
        cv_harness_connection_start_call(connection, call_id,
                                         cv_calls_translate(tool_names,
                                                            cv_json_get_text(event, "toolName"),
                                                            json_object_get(event, "args")));
    else if (cv_json_text_is(event, "type", "tool_execution_end"))
        end_call(event, connection);
    else if (cv_json_text_is(event, "type", "extension_ui_request"))
        decode_question(state, event, connection);
    else if (cv_json_text_is(event, "type", "response"))
        decode_response(state, event, connection);
    else
        decode_progress(state, event, connection);
}

static bool interrupt(void *state G_GNUC_UNUSED, CvHarnessConnection *connection)
{
    cv_harness_connection_send(connection, json_pack("{ss}", "type", "abort"));
    return true;
}

static void close_connection(void *state)
{
    g_autofree Pi *pi = state;

    g_free(pi->failure);
    g_free(pi->session);
}

static const char *const efforts[] = {"off",  "minimal", "low", "medium",
                                      "high", "xhigh",   "max", NULL};

static const CvKey keys[] = {
    {"effort", CV_ONE_OF(efforts), CV_KEY_OPTIONAL},
    {"agent", NULL, CV_KEY_LACKING},
    {"thinking", NULL, CV_KEY_LACKING},
    {.shape = &cv_harness_shape},
};

const CvDriver cv_driver_pi = {
    .name = "pi",
    .program = "pi",
    .package = "@earendil-works/pi-coding-agent",
    .tested_version = "1.10.0",
    .oldest_version = "0.73.1",
    .options = CV_OBJECT(keys),
    .context_files = &context_files,
    .prepare = prepare,
    .open = open_connection,
    .decode = decode,
    .answer = answer,
    .steer = steer,
    .interrupt = interrupt,
    .conclude = conclude,
    .close = close_connection,
};
