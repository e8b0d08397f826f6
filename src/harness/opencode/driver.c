/* Drives opencode through `opencode run --format json`, which reports each part of a reply only
 * when that part is complete. A plugin, the gate, asks covey about each call. */
#include <string.h>

#include "base/text.h"
#include "harness/connection.h"
#include "harness/context_files.h"
#include "harness/gate.h"
#include "harness/opencode/calls.h"
#include "harness/opencode/launch.h"

typedef struct {
    const CvHarnessJob *job;
    CvMeter meter;
    bool has_unpriced_step;
    bool has_made_request;
    bool has_spoken;
    char *logged_error; /* of the latest request */
    /* These describe the latest step, which is one request and the calls in its reply. */
    char *finish_reason;
    char *failure;
    bool has_calls;
    bool has_text;
} State;

static const CvKey option_keys[] = {
    {"effort", &cv_shape_text, CV_KEY_OPTIONAL},
    {"agent", &cv_shape_text, CV_KEY_OPTIONAL},
    {"thinking", &cv_shape_boolean, CV_KEY_OPTIONAL},
    {NULL, &cv_harness_shape, CV_KEY_OPTIONAL},
};

static const CvContextFilePlaces context_files = {.choices = {"AGENTS.md"},
                                                  .starts_at_repository = true};

/* opencode reads the message from a file, since it would wait for the end of its input. */
static void *open_turn(const CvHarnessJob *job, CvHarnessConnection *connection G_GNUC_UNUSED)
{
    return g_memdup2(&(State){.job = job}, sizeof(State));
}

static bool starts_with(const json_t *object, const char *key, const char *prefix)
{
    const char *text = cv_json_get_text(object, key);

    return text && g_str_has_prefix(text, prefix);
}

/* Takes `value`. */
static void send_answer(const json_t *question, json_t *value, CvHarnessConnection *connection)
{
    cv_harness_connection_send(
        connection, json_pack("{sO? so}", "id", json_object_get(question, "id"), "value", value));
}

static void answer(void *state G_GNUC_UNUSED, json_t *question, const char *refusal,
                   CvHarnessConnection *connection)
{
    send_answer(question, refusal ? cv_json_text(refusal) : json_true(), connection);
}

static bool is_task_tool(const State *state, const json_t *call)
{
    return state->job->task_tools && starts_with(call, "tool", CV_TASK_TOOL_SERVER "_");
}

static void decode_question(const State *state, json_t *event, CvHarnessConnection *connection)
{
    const char *text = cv_json_get_text(event, "text");
    g_autoptr(json_t) asked = text ? cv_json_parse_lossy(text, strlen(text), NULL) : NULL;
    const char *tool = cv_json_get_text(asked, "tool");
    json_t *verdicts = cv_gate_find_hidden(state->job, asked);

    if (verdicts)
        send_answer(event, verdicts, connection);
    else if (is_task_tool(state, asked) || g_strcmp0(tool, "invalid") == 0)
        answer(NULL, event, NULL, connection); /* "invalid" only tells the model of its mistake */
    else
        cv_harness_connection_ask(connection, cv_json_get_text(asked, "id"),
                                  cv_opencode_calls(tool, json_object_get(asked, "input")), event);
}

/* Whether opencode refused the call without asking the gate. */
static bool was_denied(const char *tool, const json_t *call)
{
    if (g_strcmp0(tool, "invalid") == 0)
        return starts_with(json_object_get(call, "input"), "error",
                           "Model tried to call unavailable tool");
    return starts_with(call, "error", "The user has specified a rule") ||
           starts_with(call, "error", "The user rejected permission");
}

static void decode_call(const State *state, const json_t *part, CvHarnessConnection *connection)
{
    if (is_task_tool(state, part))
        return;

    const char *id = cv_json_get_text(part, "callID");
    const char *tool = cv_json_get_text(part, "tool");
    const json_t *call = json_object_get(part, "state");
    bool has_failed = cv_json_text_is(call, "status", "error");
    bool is_denied = was_denied(tool, call);
    g_autoptr(json_t) calls = cv_opencode_calls(tool, json_object_get(call, "input"));

    cv_harness_connection_note_readable(
        connection, cv_json_get_text(json_object_get(call, "metadata"), "outputPath"));
    cv_harness_connection_start_call(connection, id, json_incref(calls));
    if (is_denied)
        cv_harness_connection_note_denial(connection, id, json_incref(calls));
    cv_harness_connection_end_call(connection, id,
                                   json_object_get(call, has_failed ? "error" : "output"),
                                   has_failed || is_denied || g_strcmp0(tool, "invalid") == 0);
}

static void decode_usage(State *state, const json_t *part, CvHarnessConnection *connection)
{
    const json_t *tokens = json_object_get(part, "tokens");
    const json_t *cache = json_object_get(tokens, "cache");
    CvUsage step = {
        .input_tokens = cv_json_get_count(tokens, "input") + cv_json_get_count(cache, "read") +
                        cv_json_get_count(cache, "write"),
        .cache_read_tokens = cv_json_get_count(cache, "read"),
        .cache_write_tokens = cv_json_get_count(cache, "write"),
        .output_tokens =
            cv_json_get_count(tokens, "output") + cv_json_get_count(tokens, "reasoning"),
        .cost = cv_json_get_amount(part, "cost"),
    };

    if (cv_usage_tokens(&step) == 0)
        return;
    /* A model whose price opencode does not know costs 0. */
    state->has_unpriced_step |= step.cost <= 0;
    state->meter.has_cost = !state->has_unpriced_step;
    state->meter.context.tokens = cv_usage_tokens(&step);
    cv_usage_add(&state->meter.total, &step);
    state->meter.total.estimated = !cv_harness_has_key(state->meter.provider);
    cv_harness_connection_meter(connection, state->meter);
}

static char *describe_error(const json_t *error)
{
    const json_t *data = json_object_get(error, "data");
    const char *message = cv_json_get_text(data, "message");
    const char *name = cv_json_get_text(error, "name");
    int64_t status = cv_json_get_integer(data, "statusCode", 0);

    if (!message)
        message = name ? name : "";
    if (status > 0)
        return g_strdup_printf("HTTP %" G_GINT64_FORMAT ": %s", status, message);
    return g_strdup(message);
}

/* An error is final only if no step follows: opencode reports a full context, and then compacts. */
static void start_step(State *state)
{
    g_clear_pointer(&state->finish_reason, g_free);
    g_clear_pointer(&state->failure, g_free);
    state->has_calls = false;
    state->has_text = false;
}

static void finish_step(State *state, const json_t *part, CvHarnessConnection *connection)
{
    cv_text_assign(&state->finish_reason, cv_json_get_text(part, "reason"));
    cv_harness_connection_end_message(connection, NULL);
    /* A remark is often reported after its call, and would be mistaken for the answer. */
    if (g_strcmp0(state->finish_reason, "stop") == 0 && state->has_spoken && !state->has_text)
        cv_harness_connection_note_blank_reply(connection);
    decode_usage(state, part, connection);
}

static void decode(void *data, json_t *event, CvHarnessConnection *connection)
{
    State *state = data;
    const json_t *part = json_object_get(event, "part");

    if (part)
        cv_harness_connection_note_reply(connection, cv_json_get_text(event, "sessionID"));
    if (cv_json_text_is(event, "type", "covey")) {
        decode_question(state, event, connection);
    } else if (cv_json_text_is(event, "type", "step_start")) {
        start_step(state);
    } else if (cv_json_text_is(event, "type", "text")) {
        state->has_text |= !cv_text_is_blank(cv_json_get_text(part, "text"));
        state->has_spoken |= state->has_text;
        cv_harness_connection_end_message(connection, json_object_get(part, "text"));
    } else if (cv_json_text_is(event, "type", "reasoning")) {
        cv_harness_connection_add_text(connection, CV_CHANNEL_REASONING,
                                       json_object_get(part, "text"));
    } else if (cv_json_text_is(event, "type", "tool_use")) {
        state->has_calls = true;
        decode_call(state, part, connection);
    } else if (cv_json_text_is(event, "type", "step_finish")) {
        finish_step(state, part, connection);
    } else if (cv_json_text_is(event, "type", "error") && !state->failure) {
        state->failure = describe_error(json_object_get(event, "error"));
    }
}

/* Returns the owned value of NAME=value or NAME="value" in a line of the log, or NULL. */
static char *log_field(const char *line, const char *name)
{
    g_autofree char *pattern =
        g_strdup_printf(" \\Q%s\\E=(?|\"((?:[^\"\\\\]|\\\\.)*)\"|(\\S+))", name);
    g_autoptr(GRegex) field = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(field, line, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* A request that follows a failed one is a retry. opencode bounds those itself, and the log does
 * not tell a rate limit from a fault, so all count as rate limits. */
static void note_request(State *state, const char *line, CvHarnessConnection *connection)
{
    g_autofree char *provider = log_field(line, "providerID");
    g_autofree char *model = log_field(line, "modelID");
    g_autofree char *error = g_steal_pointer(&state->logged_error);

    state->has_made_request = true;
    cv_harness_connection_note_request(connection);
    state->meter.provider = g_intern_string(provider);
    state->meter.model = g_intern_string(model);
    if (error)
        cv_harness_connection_note_retry(connection, error, 0, CV_RETRY_CAUSE_RATE_LIMIT);
}

/* Only opencode's log reports retries, and the model that it chose. */
static bool decode_log(void *data, const char *line, CvHarnessConnection *connection)
{
    State *state = data;
    g_autofree char *message = log_field(line, "message");

    if (!g_str_has_prefix(line, "timestamp="))
        return false;
    if (g_strcmp0(message, "stream error") == 0) {
        g_free(state->logged_error);
        state->logged_error = log_field(line, "error.error");
    } else if (g_strcmp0(message, "stream") == 0) {
        note_request(state, line, connection);
    } else {
        /* An event repeats the error with which it gives up on a request. */
        return !strstr(line, " level=ERROR ") || g_strcmp0(message, "process") == 0;
    }
    return true;
}

/* No event ends a turn. Output that stops within a step, or after calls, was cut short. */
static void conclude(void *data, CvHarnessConnection *connection)
{
    const State *state = data;
    const char *ending = state->has_calls ? NULL : state->finish_reason;

    if (state->failure)
        cv_harness_connection_fail(connection, state->failure);
    else if (g_strcmp0(ending, "length") == 0)
        cv_harness_connection_fail(connection, "the reply was cut off at the model's output limit");
    else if (g_strcmp0(ending, "stop") == 0)
        cv_harness_connection_complete(connection);
    else if (state->has_made_request)
        cv_harness_connection_remark(connection,
                                     "opencode reports a reply only at its end, so the text of its "
                                     "last one may be missing, and its cost is an estimate");
}

static void close_turn(void *data)
{
    g_autofree State *state = data;

    g_free(state->finish_reason);
    g_free(state->failure);
    g_free(state->logged_error);
}

const CvDriver cv_driver_opencode = {
    .name = "opencode",
    .program = "opencode",
    .package = "opencode-ai",
    .tested_version = "1.19.5",
    .oldest_version = "1.18.3",
    .can_lead = true,
    .options = CV_OBJECT(option_keys),
    .context_files = &context_files,
    .prepare = cv_opencode_prepare,
    .open = open_turn,
    .decode = decode,
    .decode_log = decode_log,
    .answer = answer,
    .conclude = conclude,
    .close = close_turn,
};
