/* Drives Codex by the JSON-RPC of `codex app-server`, which asks before each command and patch. */
#include <string.h>

#include "harness/codex/confinement.h"
#include "harness/codex/items.h"
#include "harness/connection.h"
#include "harness/context_files.h"
#include "jsonrpc/message.h"

/* The IDs of covey's requests. */
enum {
    REQUEST_INITIALIZE = 1,
    REQUEST_THREAD,
    REQUEST_TURN,
    REQUEST_LOGIN,
    REQUEST_SETTINGS,
    REQUEST_INTERRUPT,
    REQUEST_STEER,
    REQUEST_FIRST_EXPLANATION,
};

enum {
    TOO_MANY_REQUESTS = 429,
};

/* Codex repeats this mark with each steering message that it takes. */
static const char steering_mark[] = "covey-steering";

typedef struct {
    const CvHarnessJob *job;
    CvHarnessConnection *connection;
    char *thread;
    char *turn;
    char *model;
    CvUsage earlier_turns;
    json_t *open_calls; /* by the ID of their item */
    json_t *refused;    /* the ID of the question that each explanation is about, in order */
} Codex;

/* Takes `message`. Codex's form of JSON-RPC has no version in its messages. */
static void send_message(Codex *codex, json_t *message)
{
    json_object_del(message, "jsonrpc");
    cv_harness_connection_send(codex->connection, message);
}

/* Takes `parameters`. */
static void send_request(Codex *codex, json_int_t id, const char *method, json_t *parameters)
{
    send_message(codex, cv_jsonrpc_request(id, method, parameters));
}

static void send_decision(Codex *codex, json_t *question, const char *decision)
{
    send_message(codex, cv_jsonrpc_result(question, json_pack("{ss}", "decision", decision)));
}

static void read_settings(Codex *codex)
{
    send_request(
        codex, REQUEST_SETTINGS, "config/read",
        json_pack("{so sb}", "cwd", cv_json_text(codex->job->directory), "includeLayers", true));
}

/* Unlike `codex exec`, the app server does not look for a key in its environment. */
static void log_in(Codex *codex)
{
    const char *key = cv_codex_api_key();

    send_request(codex, 0, "initialized", NULL);
    if (key)
        send_request(codex, REQUEST_LOGIN, "account/login/start",
                     json_pack("{ss so}", "type", "apiKey", "apiKey", cv_json_text(key)));
    else
        read_settings(codex);
}

/* A thread that starts with the right to write makes Codex trust the project, run what its .codex
 * folder says, and remember that in the user's settings. So only the turn is given that right. */
static void start_thread(Codex *codex, const json_t *settings)
{
    const CvHarnessJob *job = codex->job;
    const json_t *layers = json_object_get(settings, "layers");

    if (!json_is_array(layers)) {
        cv_harness_connection_fail(codex->connection,
                                   "it did not say where its settings come from, so covey cannot "
                                   "confine it; 'covey doctor' names the version that was tested");
        return;
    }

    json_t *parameters =
        json_pack("{ss ss ss so}", "approvalPolicy", "untrusted", "approvalsReviewer", "user",
                  "sandbox", "read-only", "config", cv_codex_overrides(job, settings));

    cv_json_set_text(parameters, "cwd", job->directory);
    cv_json_set_text(parameters, "model", job->model);
    if (*job->instruction)
        cv_json_set_text(parameters, "developerInstructions", job->instruction);
    if (job->session) {
        cv_json_set_text(parameters, "threadId", job->session);
        json_object_set_new(parameters, "excludeTurns", json_true());
    }
    send_request(codex, REQUEST_THREAD, job->session ? "thread/resume" : "thread/start",
                 parameters);
}

static void keep_first(char **kept, const json_t *object, const char *key)
{
    if (!*kept)
        *kept = g_strdup(cv_json_get_text(object, key));
}

/* What the rules allow runs with no sandbox, as it would in covey's own tools. */
static void start_turn(Codex *codex, const json_t *started)
{
    if (!cv_json_text_is(started, "approvalPolicy", "untrusted") ||
        !cv_json_text_is(started, "approvalsReviewer", "user")) {
        cv_harness_connection_fail(codex->connection,
                                   "its managed settings keep it from asking covey about "
                                   "each call; they must permit the untrusted approval "
                                   "policy, with the user as reviewer");
        return;
    }
    keep_first(&codex->thread, json_object_get(started, "thread"), "id");
    keep_first(&codex->model, started, "model");

    json_t *parameters =
        json_pack("{s[{ss so}] s{ss}}", "input", "type", "text", "text",
                  cv_json_text(codex->job->message), "sandboxPolicy", "type", "dangerFullAccess");

    cv_json_set_text(parameters, "threadId", codex->thread);
    cv_json_set_text(parameters, "effort", cv_node_get_text(codex->job->options, "effort"));
    send_request(codex, REQUEST_TURN, "turn/start", parameters);
}

static void on_response(Codex *codex, const json_t *response)
{
    int64_t id = cv_jsonrpc_reply_id(response);
    const json_t *result = json_object_get(response, "result");
    const json_t *error = json_object_get(response, "error");

    if (id >= REQUEST_FIRST_EXPLANATION) {
        json_t *question = json_array_get(codex->refused, (size_t)(id - REQUEST_FIRST_EXPLANATION));

        if (question)
            send_decision(codex, question, "decline");
    } else if (error && id != REQUEST_INTERRUPT && id != REQUEST_STEER) {
        cv_harness_connection_fail(codex->connection, cv_json_get_text(error, "message"));
    } else if (id == REQUEST_INITIALIZE) {
        log_in(codex);
    } else if (id == REQUEST_LOGIN) {
        read_settings(codex);
    } else if (id == REQUEST_SETTINGS) {
        start_thread(codex, result);
    } else if (id == REQUEST_THREAD) {
        start_turn(codex, result);
    }
}

static void on_request(Codex *codex, const char *method, json_t *id, const json_t *parameters)
{
    const char *item = cv_json_get_text(parameters, "itemId");
    json_t *calls = NULL;

    if (strcmp(method, "item/commandExecution/requestApproval") == 0) {
        if (cv_json_text_is(parameters, "kind", "command"))
            calls = cv_codex_calls(parameters);
    } else if (strcmp(method, "item/fileChange/requestApproval") == 0) {
        calls = json_deep_copy(json_object_get(codex->open_calls, item ? item : ""));
    } else {
        send_message(codex, cv_jsonrpc_error(id, CV_JSONRPC_METHOD_NOT_FOUND,
                                             "there is no one to answer this"));
        return;
    }
    if (calls)
        cv_harness_connection_ask(codex->connection, item, calls, id);
    else
        send_decision(codex, id, "decline");
}

static void on_turn_started(Codex *codex, const json_t *parameters)
{
    keep_first(&codex->turn, json_object_get(parameters, "turn"), "id");
}

static void on_text(Codex *codex, const json_t *parameters)
{
    cv_harness_connection_add_text(codex->connection, CV_CHANNEL_TEXT,
                                   json_object_get(parameters, "delta"));
}

static void on_reasoning(Codex *codex, const json_t *parameters)
{
    cv_harness_connection_add_text(codex->connection, CV_CHANNEL_REASONING,
                                   json_object_get(parameters, "delta"));
}

static void open_call(Codex *codex, const json_t *item)
{
    const char *id = cv_json_get_text(item, "id");
    json_t *calls = id && !json_object_get(codex->open_calls, id) ? cv_codex_calls(item) : NULL;

    if (!calls)
        return;
    json_object_set_new(codex->open_calls, id, json_deep_copy(calls));
    cv_harness_connection_start_call(codex->connection, id, calls);
}

static void on_item_started(Codex *codex, const json_t *parameters)
{
    const json_t *item = json_object_get(parameters, "item");

    if (!cv_json_text_is(item, "type", "userMessage"))
        cv_harness_connection_note_reply(codex->connection, codex->thread);
    else if (cv_json_text_is(item, "clientId", steering_mark))
        cv_harness_connection_note_heard(codex->connection);
    /* A search has no query until it ends. */
    if (!cv_json_text_is(item, "type", "webSearch"))
        open_call(codex, item);
}

static void on_item_completed(Codex *codex, const json_t *parameters)
{
    const json_t *item = json_object_get(parameters, "item");
    const char *id = cv_json_get_text(item, "id");
    const char *status = cv_json_get_text(item, "status");

    if (cv_json_text_is(item, "type", "agentMessage"))
        cv_harness_connection_end_message(codex->connection, json_object_get(item, "text"));
    open_call(codex, item);
    if (id && json_object_del(codex->open_calls, id) == 0)
        cv_harness_connection_end_call(codex->connection, id,
                                       json_object_get(item, "aggregatedOutput"),
                                       status && strcmp(status, "completed") != 0);
}

static CvUsage read_counts(const json_t *counts)
{
    return (CvUsage){.input_tokens = cv_json_get_count(counts, "inputTokens"),
                     .cache_read_tokens = cv_json_get_count(counts, "cachedInputTokens"),
                     .cache_write_tokens = cv_json_get_count(counts, "cacheWriteInputTokens"),
                     .output_tokens = cv_json_get_count(counts, "outputTokens")};
}

/* Usage arrives when the model has the results of its calls. A command that is still open then runs
 * in the background, and the model may wait for it without any event. */
static void let_commands_linger(const Codex *codex)
{
    const char *id = NULL;
    const json_t *calls = NULL;

    json_object_foreach (codex->open_calls, id, calls) {
        cv_harness_connection_stop_awaiting(codex->connection, id,
                                            cv_codex_longest_poll_ms(codex->job));
    }
}

/* The total covers the whole thread. A resumed thread first repeats its last turn's total. */
static void on_usage(Codex *codex, const json_t *parameters)
{
    const json_t *usage = json_object_get(parameters, "tokenUsage");
    CvUsage total = read_counts(json_object_get(usage, "total"));
    CvUsage last = read_counts(json_object_get(usage, "last"));
    CvContext context = {cv_usage_tokens(&last), cv_json_get_count(usage, "modelContextWindow")};

    if (!codex->turn || !cv_json_text_is(parameters, "turnId", codex->turn)) {
        codex->earlier_turns = total;
        return;
    }
    let_commands_linger(codex);
    cv_harness_connection_meter(codex->connection,
                                (CvMeter){cv_usage_difference(&total, &codex->earlier_turns),
                                          .provider = "openai", .model = codex->model,
                                          .context = context});
}

/* An error that is not retried comes again with the end of the turn. */
static void on_error(Codex *codex, const json_t *parameters)
{
    const json_t *error = json_object_get(parameters, "error");
    const json_t *cause =
        json_object_get(json_object_get(error, "codexErrorInfo"), "responseStreamDisconnected");
    const char *details = cv_json_get_text(error, "additionalDetails");
    bool is_rate_limit = cv_json_get_integer(cause, "httpStatusCode", 0) == TOO_MANY_REQUESTS;

    if (json_is_true(json_object_get(parameters, "willRetry")))
        cv_harness_connection_note_retry(
            codex->connection, details ? details : cv_json_get_text(error, "message"), 0,
            is_rate_limit ? CV_RETRY_CAUSE_RATE_LIMIT : CV_RETRY_CAUSE_FAULT);
}

static void on_turn_completed(Codex *codex, const json_t *parameters)
{
    const json_t *turn = json_object_get(parameters, "turn");

    if (cv_json_text_is(turn, "status", "completed"))
        cv_harness_connection_complete(codex->connection);
    else if (cv_json_text_is(turn, "status", "interrupted"))
        cv_harness_connection_fail(codex->connection, "its turn was interrupted");
    else
        cv_harness_connection_fail(codex->connection,
                                   cv_json_get_text(json_object_get(turn, "error"), "message"));
}

static const struct {
    const char *method;
    void (*apply)(Codex *codex, const json_t *parameters);
} notifications[] = {
    {"turn/started", on_turn_started},
    {"item/agentMessage/delta", on_text},
    {"item/reasoning/summaryTextDelta", on_reasoning},
    {"item/reasoning/textDelta", on_reasoning},
    {"item/started", on_item_started},
    {"item/completed", on_item_completed},
    {"thread/tokenUsage/updated", on_usage},
    {"error", on_error},
    {"turn/completed", on_turn_completed},
};

static void on_notification(Codex *codex, const char *method, const json_t *parameters)
{
    if (codex->thread && !cv_json_text_is(parameters, "threadId", codex->thread))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(notifications); i++) {
        if (strcmp(notifications[i].method, method) == 0)
            notifications[i].apply(codex, parameters);
    }
}

static void *open_codex(const CvHarnessJob *job, CvHarnessConnection *connection)
{
    Codex *codex = g_new(Codex, 1);

    *codex = (Codex){job, connection, .open_calls = json_object(), .refused = json_array()};
    send_request(codex, REQUEST_INITIALIZE, "initialize",
                 json_pack("{s{ss ss}}", "clientInfo", "name", "covey", "version", CV_VERSION));
    return codex;
}

static void decode(void *state, json_t *event, CvHarnessConnection *connection G_GNUC_UNUSED)
{
    Codex *codex = state;
    const char *method = cv_json_get_text(event, "method");
    json_t *id = json_object_get(event, "id");
    const json_t *parameters = json_object_get(event, "params");

    if (method && id)
        on_request(codex, method, id, parameters);
    else if (method)
        on_notification(codex, method, parameters);
    else if (id)
        on_response(codex, event);
}

/* Codex complains of these at each start and carries on. covey does not use its sandbox. */
static bool decode_log(void *state G_GNUC_UNUSED, const char *line,
                       CvHarnessConnection *connection G_GNUC_UNUSED)
{
    return strstr(line, "could not find bubblewrap") ||
           strstr(line, "could not create PATH aliases");
}

/* A decision cannot carry a reason, so the reason goes into the conversation as a message. The call
 * is declined only once Codex has the message, or the model's next request could miss it. */
static void answer(void *state, json_t *question, const char *refusal,
                   CvHarnessConnection *connection G_GNUC_UNUSED)
{
    Codex *codex = state;

    if (!refusal) {
        send_decision(codex, question, "accept");
        return;
    }

    json_int_t id = REQUEST_FIRST_EXPLANATION + (json_int_t)json_array_size(codex->refused);
    json_t *message = json_pack("{ss ss s[{ss so}]}", "type", "message", "role", "developer",
                                "content", "type", "input_text", "text", cv_json_text(refusal));

    json_array_append(codex->refused, question);
    send_request(codex, id, "thread/inject_items",
                 json_pack("{so s[o]}", "threadId", cv_json_text(codex->thread), "items", message));
}

/* Codex refuses the message if the turn has just ended, and the model then never sees it. */
static bool steer(void *state, const char *message, CvHarnessConnection *connection G_GNUC_UNUSED)
{
    Codex *codex = state;

    if (!codex->thread || !codex->turn)
        return false;
    send_request(codex, REQUEST_STEER, "turn/steer",
                 json_pack("{ss ss ss s[{ss so}]}", "threadId", codex->thread, "expectedTurnId",
                           codex->turn, "clientUserMessageId", steering_mark, "input", "type",
                           "text", "text", cv_json_text(message)));
    return true;
}

static bool interrupt(void *state, CvHarnessConnection *connection G_GNUC_UNUSED)
{
    Codex *codex = state;

    if (!codex->thread || !codex->turn)
        return false;
    send_request(codex, REQUEST_INTERRUPT, "turn/interrupt",
                 json_pack("{ss ss}", "threadId", codex->thread, "turnId", codex->turn));
    return true;
}

static void close_codex(void *state)
{
    Codex *codex = state;

    json_decref(codex->open_calls);
    json_decref(codex->refused);
    g_free(codex->thread);
    g_free(codex->turn);
    g_free(codex->model);
    g_free(codex);
}

static const CvContextFilePlaces context_files = {
    .choices = {"AGENTS.override.md", "AGENTS.md"},
    .starts_at_repository = true,
};

static const CvKey keys[] = {
    {"effort", &cv_shape_text, CV_KEY_OPTIONAL},
    {"agent", NULL, CV_KEY_LACKING},
    {"thinking", NULL, CV_KEY_LACKING},
    {NULL, &cv_harness_shape, CV_KEY_OPTIONAL},
};

const CvDriver cv_driver_codex = {
    .name = "codex",
    .program = "codex",
    .package = "@openai/codex",
    .tested_version = "0.177.3",
    .oldest_version = "0.177.3",
    .can_lead = true,
    .options = CV_OBJECT(keys),
    .context_files = &context_files,
    .prepare = cv_codex_prepare,
    .open = open_codex,
    .decode = decode,
    .decode_log = decode_log,
    .answer = answer,
    .steer = steer,
    .interrupt = interrupt,
    .close = close_codex,
};
