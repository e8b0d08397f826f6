/* Drives Claude Code, which asks covey about every tool call over its standard streams. */
#include "harness/claude/calls.h"
#include "harness/claude/launch.h"
#include "harness/claude/meter.h"
#include "harness/connection.h"

enum {
    UNAUTHORIZED = 401,
    TOO_MANY_REQUESTS = 429,
};

/* One of covey's messages may span several replies of the API, because Claude Code has the model
 * go on where a reply hit the output limit or broke off. */
typedef struct {
    const CvHarnessJob *job;
    CvHarnessConnection *connection;
    CvClaudeMeter meter;
    json_t *kept;       /* the finished text blocks of the message being written */
    size_t kept_before; /* how many of them came before the latest reply */
    bool is_streamed;   /* the latest reply was streamed */
    bool is_broken;     /* text has been shown that Claude Code then threw away */
    bool is_voided;     /* a retry has taken back all that was shown, `kept` too */
    bool has_spoken;
    json_t *unheard; /* the IDs of the steering messages that Claude Code has not echoed yet */
} Claude;

/* Without client_composed, a leading "/" runs a command and "@path" reads a file unasked. */
static void send_message(CvHarnessConnection *connection, const char *message, const char *id)
{
    cv_harness_connection_send(connection, json_pack("{ss ss* sb s{ss so}}", "type", "user", "uuid",
                                                     id, "client_composed", true, "message", "role",
                                                     "user", "content", cv_json_text(message)));
}

static void *open_connection(const CvHarnessJob *job, CvHarnessConnection *connection)
{
    Claude *claude = g_new(Claude, 1);

    *claude = (Claude){job, connection, .kept = json_array(), .unheard = json_object()};
    cv_claude_meter_init(&claude->meter, connection);
    cv_harness_connection_note_readable(connection, "~/.claude/skills");
    send_message(connection, job->message, NULL);
    return claude;
}

static bool steer(void *state, const char *message, CvHarnessConnection *connection)
{
    g_autofree char *id = g_uuid_string_random();

    json_object_set_new(((Claude *)state)->unheard, id, json_true());
    send_message(connection, message, id);
    return true;
}

static void note_retry(Claude *claude, const char *reason, int64_t delay_ms, CvRetryCause cause)
{
    cv_harness_connection_note_retry(claude->connection, reason, delay_ms, cause);
    claude->is_broken = false;
    claude->is_voided = true;
}

/* Leaves just the kept blocks in the message. When Claude Code asks again for a reply in one
 * piece, it announces no retry. */
static void repair_message(Claude *claude)
{
    if (claude->is_broken)
        note_retry(claude, "the reply broke off", 0, CV_RETRY_CAUSE_FAULT);
    for (size_t i = 0; claude->is_voided && i < json_array_size(claude->kept); i++)
        cv_harness_connection_add_text(claude->connection, CV_CHANNEL_TEXT,
                                       json_array_get(claude->kept, i));
    claude->is_voided = false;
}

static void begin_reply(Claude *claude, bool is_streamed)
{
    repair_message(claude);
    claude->kept_before = json_array_size(claude->kept);
    claude->is_streamed = is_streamed;
}

static void abandon_blocks(Claude *claude, const json_t *abandoned)
{
    bool is_whole_reply = cv_json_get_integer(abandoned, "from_block_index", 0) == 0;

    claude->is_broken = true;
    while (is_whole_reply && json_array_size(claude->kept) > claude->kept_before)
        json_array_remove(claude->kept, claude->kept_before);
}

static void end_message(Claude *claude)
{
    cv_harness_connection_end_message(claude->connection, NULL);
    json_array_clear(claude->kept);
    claude->kept_before = 0;
}

static void decode_stream_event(Claude *claude, const json_t *line)
{
    const json_t *event = json_object_get(line, "event");
    const json_t *delta = json_object_get(event, "delta");
    const json_t *abandoned = json_object_get(line, "abandoned_blocks");

    if (cv_json_text_is(event, "type", "message_start")) {
        begin_reply(claude, true);
        cv_claude_meter_reply(&claude->meter, json_object_get(event, "message"), true);
    } else if (cv_json_text_is(event, "type", "message_delta")) {
        cv_claude_meter_update(&claude->meter, json_object_get(event, "usage"));
        if (cv_json_text_is(delta, "stop_reason", "end_turn"))
            end_message(claude);
    } else if (json_is_object(abandoned)) {
        abandon_blocks(claude, abandoned);
    } else {
        cv_harness_connection_add_text(claude->connection, CV_CHANNEL_TEXT,
                                       json_object_get(delta, "text"));
        cv_harness_connection_add_text(claude->connection, CV_CHANNEL_REASONING,
                                       json_object_get(delta, "thinking"));
    }
}

static void decode_speech(Claude *claude, const json_t *block)
{
    json_t *text = json_object_get(block, "text");

    if (!claude->is_streamed) {
        cv_harness_connection_add_text(claude->connection, CV_CHANNEL_TEXT, text);
        cv_harness_connection_add_text(claude->connection, CV_CHANNEL_REASONING,
                                       json_object_get(block, "thinking"));
    }
    if (text) {
        json_array_append(claude->kept, text);
        claude->has_spoken = true;
    }
    if (cv_json_text_is(block, "type", "tool_use"))
        end_message(claude);
}

/* Claude Code is given no other MCP server. */
static bool is_task_tool(const Claude *claude, const char *tool)
{
    return claude->job->task_tools && tool &&
           g_str_has_prefix(tool, "mcp__" CV_TASK_TOOL_SERVER "__");
}

/* The call may be queued behind others, and runs only after Claude Code has asked about it. */
static void announce_call(const Claude *claude, const json_t *block)
{
    const char *id = cv_json_get_text(block, "id");
    const char *tool = cv_json_get_text(block, "name");
    g_autoptr(json_t) input =
        cv_claude_pin_input(tool, json_object_get(block, "input"), claude->job->directory);

    if (is_task_tool(claude, tool))
        return;
    cv_harness_connection_start_call(claude->connection, id, cv_claude_calls(tool, input));
    cv_harness_connection_stop_awaiting(claude->connection, id, 0);
}

/* An error comes as a message too, from the model "<synthetic>"; the result repeats it. */
static void decode_message(Claude *claude, const json_t *message, bool is_main)
{
    const json_t *blocks = json_object_get(message, "content");
    bool is_reply = cv_json_text_is(message, "role", "assistant") &&
                    !cv_json_text_is(message, "model", "<synthetic>");
    bool is_new = is_reply && cv_claude_meter_reply(&claude->meter, message, is_main);

    /* A streamed reply was counted when its stream began. */
    if (is_new && is_main)
        begin_reply(claude, false);
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);

        if (is_reply && is_main)
            decode_speech(claude, block);
        if (cv_json_text_is(block, "type", "tool_use"))
            announce_call(claude, block);
        else if (cv_json_text_is(block, "type", "tool_result"))
            cv_harness_connection_end_call(claude->connection,
                                           cv_json_get_text(block, "tool_use_id"),
                                           json_object_get(block, "content"),
                                           json_is_true(json_object_get(block, "is_error")));
    }
}

/* Takes `response`. */
static void respond(json_t *question, json_t *response, CvHarnessConnection *connection)
{
    json_object_set(response, "request_id", json_object_get(question, "request_id"));
    cv_harness_connection_send(
        connection, json_pack("{ss so}", "type", "control_response", "response", response));
}

static void answer(void *state, json_t *question, const char *refusal,
                   CvHarnessConnection *connection)
{
    const Claude *claude = state;
    const json_t *request = json_object_get(question, "request");
    json_t *judged = json_object_get(request, "input");

    if (cv_json_text_is(request, "tool_name", "Grep"))
        cv_claude_exclude_secrets(judged, claude->job->policy);

    json_t *decision =
        refusal ? json_pack("{ss so}", "behavior", "deny", "message", cv_json_text(refusal))
                : json_pack("{ss sO}", "behavior", "allow", "updatedInput", judged);

    respond(question, json_pack("{ss so}", "subtype", "success", "response", decision), connection);
}

static void decode_request(Claude *claude, json_t *event)
{
    json_t *request = json_object_get(event, "request");
    const char *tool = cv_json_get_text(request, "tool_name");

    if (!cv_json_text_is(request, "subtype", "can_use_tool")) {
        respond(event, json_pack("{ss ss}", "subtype", "error", "error", "not supported"),
                claude->connection);
        return;
    }

    json_t *input =
        cv_claude_pin_input(tool, json_object_get(request, "input"), claude->job->directory);

    json_object_set_new(request, "input", input);
    if (is_task_tool(claude, tool))
        answer(claude, event, NULL, claude->connection);
    else
        cv_harness_connection_ask(claude->connection, cv_json_get_text(request, "tool_use_id"),
                                  cv_claude_calls(tool, input), event);
}

static void decode_retry(Claude *claude, const json_t *event)
{
    int status = (int)cv_json_get_integer(event, "error_status", 0);
    const char *kind = cv_json_get_text(event, "error");
    g_autofree char *reason = status ? g_strdup_printf("HTTP %d: %s", status, kind ? kind : "error")
                                     : g_strdup("the connection to the API failed");
    CvRetryCause cause =
        status == TOO_MANY_REQUESTS ? CV_RETRY_CAUSE_RATE_LIMIT : CV_RETRY_CAUSE_FAULT;

    /* One retry may renew a login, but further retries will not. */
    if (status == UNAUTHORIZED && cv_json_get_integer(event, "attempt", 0) > 1)
        cv_harness_connection_fail(claude->connection, reason);
    else
        note_retry(claude, reason, cv_json_get_integer(event, "retry_delay_ms", 0), cause);
}

static void check_task_tools(const Claude *claude, const json_t *servers)
{
    if (claude->job->task_tools &&
        !cv_json_text_is(json_array_get(servers, 0), "status", "connected"))
        cv_harness_connection_fail(claude->connection,
                                   "it did not connect to its task tools; its settings must "
                                   "permit the MCP server '" CV_TASK_TOOL_SERVER "'");
}

static void decode_system(Claude *claude, const json_t *event)
{
    if (cv_json_text_is(event, "subtype", "api_retry")) {
        decode_retry(claude, event);
    } else if (cv_json_text_is(event, "subtype", "init")) {
        claude->meter.is_subscription = cv_json_text_is(event, "apiKeySource", "none");
        check_task_tools(claude, json_object_get(event, "mcp_servers"));
    } else if (cv_json_text_is(event, "task_type", "local_agent")) {
        /* A working sub-agent sends events of its own, so silence means that it has stalled. */
        cv_harness_connection_stop_awaiting(claude->connection,
                                            cv_json_get_text(event, "tool_use_id"), 0);
    }
}

/* Either sign means a failure, because an API error has the subtype "success". */
static void decode_result(Claude *claude, const json_t *result)
{
    const char *subtype = cv_json_get_text(result, "subtype");
    const json_t *text = json_object_get(result, "result");
    const json_t *reason =
        json_string_length(text) > 0 ? text : json_array_get(json_object_get(result, "errors"), 0);
    g_autofree char *bare_reason =
        g_strdup_printf("it ended with the result '%s'", subtype ? subtype : "error");

    cv_claude_meter_result(&claude->meter, result);
    if (json_is_true(json_object_get(result, "is_error")) ||
        (subtype && g_str_has_prefix(subtype, "error"))) {
        cv_harness_connection_fail(claude->connection,
                                   reason ? json_string_value(reason) : bare_reason);
        return;
    }
    repair_message(claude);
    cv_harness_connection_end_message(claude->connection, claude->has_spoken ? NULL : text);
    /* A message that came too late for this turn starts another. */
    if (json_object_size(claude->unheard) == 0)
        cv_harness_connection_complete(claude->connection);
}

static void follow_conversation(const Claude *claude, const json_t *event)
{
    const char *id = cv_json_get_text(event, "uuid");

    if (cv_json_text_is(event, "type", "stream_event") ||
        cv_json_text_is(event, "type", "assistant"))
        cv_harness_connection_note_reply(claude->connection, cv_json_get_text(event, "session_id"));
    else if (cv_json_text_is(event, "type", "user") && id &&
             json_object_del(claude->unheard, id) == 0)
        cv_harness_connection_note_heard(claude->connection);
}

/* Claude Code saves a long result in a session folder, and tells the model to read it there. */
static void note_saved_output(const Claude *claude, const json_t *event)
{
    const json_t *blocks = json_object_get(json_object_get(event, "message"), "content");
    const char *text = cv_json_get_text(json_array_get(blocks, 0), "content");
    const char *session = cv_json_get_text(event, "session_id");

    if (!text || !session || !g_uuid_string_is_valid(session))
        return;

    g_autofree char *expression =
        g_strdup_printf("\\A<persisted-output>\\n[^\\n/]*(/[^\\n]*/%s/tool-results)/", session);
    g_autoptr(GRegex) pattern = g_regex_new(expression, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *folder =
        g_regex_match(pattern, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;

    cv_harness_connection_note_readable(claude->connection, folder);
}

static void decode(void *state, json_t *event, CvHarnessConnection *connection G_GNUC_UNUSED)
{
    bool is_main = !cv_json_get_text(event, "parent_tool_use_id");

    note_saved_output(state, event);
    if (is_main)
        follow_conversation(state, event);
    if (cv_json_text_is(event, "type", "stream_event") && is_main)
        decode_stream_event(state, event);
    else if (cv_json_text_is(event, "type", "assistant") || cv_json_text_is(event, "type", "user"))
        decode_message(state, json_object_get(event, "message"), is_main);
    else if (cv_json_text_is(event, "type", "control_request"))
        decode_request(state, event);
    else if (cv_json_text_is(event, "type", "system"))
        decode_system(state, event);
    else if (cv_json_text_is(event, "type", "result"))
        decode_result(state, event);
}

static bool interrupt(void *state G_GNUC_UNUSED, CvHarnessConnection *connection)
{
    cv_harness_connection_send(connection,
                               json_pack("{ss ss s{ss}}", "type", "control_request", "request_id",
                                         "stop", "request", "subtype", "interrupt"));
    return true;
}

static void close_connection(void *state)
{
    g_autofree Claude *claude = state;

    cv_claude_meter_clear(&claude->meter);
    json_decref(claude->kept);
    json_decref(claude->unheard);
}

static const char *const efforts[] = {"low", "medium", "high", "xhigh", "max", NULL};

static const CvKey keys[] = {
    {"effort", CV_ONE_OF(efforts), CV_KEY_OPTIONAL},
    {"agent", NULL, CV_KEY_LACKING},
    {"thinking", NULL, CV_KEY_LACKING},
    {.shape = &cv_harness_shape},
};

const CvDriver cv_driver_claude_code = {
    .name = "claude-code",
    .program = "claude",
    .package = "@anthropic-ai/claude-code",
    .tested_version = "2.1.358",
    .oldest_version = "2.1.301",
    .can_lead = true,
    .options = CV_OBJECT(keys),
    .context_files = &cv_claude_context_files,
    .prepare = cv_claude_prepare,
    .open = open_connection,
    .decode = decode,
    .answer = answer,
    .steer = steer,
    .interrupt = interrupt,
    .close = close_connection,
};
