/* Claude Code, which puts every tool call to covey over its standard streams. */
#include <string.h>

#include "harness/calls.h"
#include "harness/dialogue.h"
#include "harness/launch.h"
#include "harness/settings.h"
#include "model/codec.h"

/* Each part closes a way around covey: the user's allow rules, hooks that run at start, the
 * sandbox's own approval of commands, and commands embedded in skills. */
static const char forced_settings[] =
    "{\"permissions\":{\"ask\":[\"*\"]},\"disableAllHooks\":true,"
    "\"sandbox\":{\"autoAllowBashIfSandboxed\":false},\"disableSkillShellExecution\":true}";

/* Either inert, or overruled by the flags below. Others, such as apiKeyHelper, can run commands. */
static const char *const harmless_settings[] = {
    "$schema",
    "attribution",
    "disabledMcpjsonServers",
    "enableAllProjectMcpServers",
    "enabledMcpjsonServers",
    "hooks",
    "includeCoAuthoredBy",
    "model",
    "outputStyle",
    "permissions",
    "sandbox",
    NULL,
};

static const CvToolName tool_names[] = {
    {"Bash", "shell", {{"command", "cmd"}, {"cwd", "cwd"}}},
    {"Monitor", "shell", {{"command", "cmd"}, {"cwd", "cwd"}}},
    {"Read", "read_file", {{"file_path", "path"}}},
    {"Write", "write_file", {{"file_path", "path"}}},
    {"Edit", "edit_file", {{"file_path", "path"}}},
    {"NotebookEdit", "edit_file", {{"notebook_path", "path"}}},
    {"Grep", "search_files_content", {{"pattern", "query"}}},
    {"Glob", "directory_tree", {{0}}},
    {"WebFetch", "fetch", {{"url", "urls"}}},
    {"Agent", "transfer_task", {{"subagent_type", "agent"}, {"prompt", "task"}}},
    {"TodoWrite", "update_todos", {{0}}},
    {"TaskCreate", "update_todos", {{0}}},
    {"TaskGet", "update_todos", {{0}}},
    {"TaskList", "update_todos", {{0}}},
    {"TaskUpdate", "update_todos", {{0}}},
    {"ToolSearch", "think", {{0}}},
    {0},
};

typedef struct {
    CvMeter meter;
    CvUsage settled; /* the requests before the present one */
    CvUsage request;
    int64_t fresh_input_tokens;
    bool is_subscription;
    bool has_spoken;
} Claude;

/* A sub-agent grants nothing, as its calls are judged too, but one that is isolated gets a git
 * worktree made for it unasked. */
static json_t *translate(const char *tool, const json_t *input)
{
    static const CvToolName no_names[] = {{0}};
    bool is_isolated = g_strcmp0(tool, "Agent") == 0 && cv_json_get_text(input, "isolation");

    return cv_calls_translate(is_isolated ? no_names : tool_names, tool, input);
}

static void leave_out_risky_settings(const CvHarnessJob *job, CvLaunch *launch)
{
    static const char *const files[] = {".claude/settings.json", ".claude/settings.local.json"};

    for (size_t i = 0; i < G_N_ELEMENTS(files) && !cv_harness_job_is_unbound(job); i++) {
        g_autofree char *risk = cv_settings_find_risk(job->directory, files[i], harmless_settings);

        if (risk) {
            cv_launch_add(launch, "--setting-sources", "user", NULL);
            cv_launch_note(launch,
                           "the project's settings and CLAUDE.md were left out, as %s could "
                           "run commands unasked",
                           risk);
            return;
        }
    }
}

static bool prepare(const CvHarnessJob *job, CvLaunch *launch, GError **error)
{
    const char *model = job->model;

    if (model && g_str_has_prefix(model, "anthropic/"))
        model += strlen("anthropic/");
    cv_launch_add(launch, "--print", "--verbose", "--include-partial-messages", NULL);
    cv_launch_add(launch, "--input-format", "stream-json", "--output-format", "stream-json", NULL);
    cv_launch_add(launch, "--permission-prompt-tool", "stdio", "--permission-mode", "manual", NULL);
    cv_launch_add(launch, "--strict-mcp-config", "--settings", forced_settings, NULL);
    cv_launch_add_option(launch, "--model", model);
    cv_launch_add_option(launch, "--effort", cv_node_get_text(job->options, "effort"));
    cv_launch_add_option(launch, "--resume", job->session);
    /* With them it lives on after its result, and then gives another. */
    cv_launch_set_variable(launch, "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    leave_out_risky_settings(job, launch);
    return cv_launch_add_file(launch, "--append-system-prompt-file", "instruction.md",
                              job->instruction, error);
}

/* Without client_composed, a leading "/" runs a command and "@path" reads a file unasked. */
static void *open_dialogue(const CvHarnessJob *job, CvDialogue *dialogue)
{
    Claude *claude = g_new0(Claude, 1);

    claude->meter.provider = "anthropic";
    cv_dialogue_send(dialogue,
                     json_pack("{ss sb s{ss so}}", "type", "user", "client_composed", true,
                               "message", "role", "user", "content", cv_json_text(job->message)));
    return claude;
}

static void note_model(Claude *claude, const json_t *object)
{
    if (cv_json_get_text(object, "model"))
        claude->meter.model = g_intern_string(cv_json_get_text(object, "model"));
}

/* Live counts come from the API's own events. Their cost is an estimate until the result. */
static void meter_request(Claude *claude, const json_t *usage, CvDialogue *dialogue)
{
    cv_anthropic_read_usage(usage, &claude->fresh_input_tokens, &claude->request);
    claude->meter.total = claude->settled;
    cv_usage_add(&claude->meter.total, &claude->request);
    claude->meter.context.tokens = cv_usage_tokens(&claude->request);
    cv_dialogue_meter(dialogue, claude->meter);
}

static void decode_stream_event(Claude *claude, const json_t *event, CvDialogue *dialogue)
{
    const json_t *message = json_object_get(event, "message");
    const json_t *delta = json_object_get(event, "delta");

    if (cv_json_text_is(event, "type", "message_start")) {
        claude->settled = claude->meter.total;
        claude->request = (CvUsage){0};
        claude->fresh_input_tokens = 0;
        note_model(claude, message);
        meter_request(claude, json_object_get(message, "usage"), dialogue);
    } else if (cv_json_text_is(event, "type", "message_delta")) {
        meter_request(claude, json_object_get(event, "usage"), dialogue);
    } else {
        cv_dialogue_add_text(dialogue, CV_CHANNEL_TEXT, json_object_get(delta, "text"));
        cv_dialogue_add_text(dialogue, CV_CHANNEL_REASONING, json_object_get(delta, "thinking"));
    }
}

/* An error comes as a message too, from the model "<synthetic>"; the result repeats it. */
static void decode_blocks(Claude *claude, const json_t *message, bool is_main, CvDialogue *dialogue)
{
    const json_t *blocks = json_object_get(message, "content");
    bool is_speech = is_main && cv_json_text_is(message, "role", "assistant") &&
                     !cv_json_text_is(message, "model", "<synthetic>");

    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);

        if (is_speech && cv_json_text_is(block, "type", "text")) {
            cv_dialogue_end_message(dialogue, json_object_get(block, "text"));
            claude->has_spoken = true;
        } else if (cv_json_text_is(block, "type", "tool_use")) {
            cv_dialogue_start_call(
                dialogue, cv_json_get_text(block, "id"),
                translate(cv_json_get_text(block, "name"), json_object_get(block, "input")));
        } else if (cv_json_text_is(block, "type", "tool_result")) {
            cv_dialogue_end_call(dialogue, cv_json_get_text(block, "tool_use_id"),
                                 json_object_get(block, "content"),
                                 json_is_true(json_object_get(block, "is_error")));
        }
    }
}

/* Takes `response`. */
static void respond(json_t *question, json_t *response, CvDialogue *dialogue)
{
    json_object_set(response, "request_id", json_object_get(question, "request_id"));
    cv_dialogue_send(dialogue,
                     json_pack("{ss so}", "type", "control_response", "response", response));
}

static void decode_request(json_t *event, CvDialogue *dialogue)
{
    const json_t *request = json_object_get(event, "request");

    if (!cv_json_text_is(request, "subtype", "can_use_tool")) {
        respond(event, json_pack("{ss ss}", "subtype", "error", "error", "not supported"),
                dialogue);
        return;
    }
    cv_dialogue_ask(
        dialogue, cv_json_get_text(request, "tool_use_id"),
        translate(cv_json_get_text(request, "tool_name"), json_object_get(request, "input")),
        event);
}

static void answer(void *state G_GNUC_UNUSED, json_t *question, const char *refusal,
                   CvDialogue *dialogue)
{
    json_t *decision = json_pack("{ss}", "behavior", refusal ? "deny" : "allow");

    cv_json_set_text(decision, "message", refusal);
    respond(question, json_pack("{ss so}", "subtype", "success", "response", decision), dialogue);
}

static void decode_retry(const json_t *event, CvDialogue *dialogue)
{
    int status = (int)cv_json_get_integer(event, "error_status", 0);
    const char *kind = cv_json_get_text(event, "error");
    g_autofree char *reason = status ? g_strdup_printf("HTTP %d: %s", status, kind ? kind : "error")
                                     : g_strdup("cannot reach the API");

    /* One more try may renew a login; more will not. */
    if (status == 401 && cv_json_get_integer(event, "attempt", 0) > 1)
        cv_dialogue_fail(dialogue, reason);
    else
        cv_dialogue_note_retry(dialogue, reason, cv_json_get_integer(event, "retry_delay_ms", 0),
                               status == 429);
}

static void decode_system(Claude *claude, const json_t *event, CvDialogue *dialogue)
{
    if (cv_json_text_is(event, "subtype", "api_retry"))
        decode_retry(event, dialogue);
    if (cv_json_text_is(event, "subtype", "init")) {
        note_model(claude, event);
        claude->is_subscription = cv_json_text_is(event, "apiKeySource", "none");
        cv_dialogue_set_session(dialogue, cv_json_get_text(event, "session_id"));
    }
}

static CvUsage read_model_usage(const json_t *usage)
{
    CvUsage counts = {.cache_read_tokens = cv_json_get_integer(usage, "cacheReadInputTokens", 0),
                      .cache_write_tokens =
                          cv_json_get_integer(usage, "cacheCreationInputTokens", 0),
                      .output_tokens = cv_json_get_integer(usage, "outputTokens", 0),
                      .cost = json_number_value(json_object_get(usage, "costUSD"))};

    counts.input_tokens = cv_json_get_integer(usage, "inputTokens", 0) + counts.cache_read_tokens +
                          counts.cache_write_tokens;
    return counts;
}

/* The result's figures add its sub-agents and side requests to the live ones, but leave out a
 * request that was cut off. Only this member does not count earlier turns again. */
static void meter_result(Claude *claude, const json_t *result, CvDialogue *dialogue)
{
    CvMeter *meter = &claude->meter;
    CvUsage total = {.estimated = claude->is_subscription};
    const char *model = NULL;
    const json_t *usage = NULL;

    json_object_foreach (json_object_get(result, "model_usage_since_last_result"), model, usage) {
        CvUsage part = read_model_usage(usage);

        cv_usage_add(&total, &part);
        if (g_str_has_prefix(model, meter->model ? meter->model : ""))
            meter->context.limit = cv_json_get_integer(usage, "contextWindow", 0);
    }
    if (cv_usage_tokens(&total) == 0 || cv_usage_tokens(&total) < cv_usage_tokens(&meter->total))
        return;
    meter->total = total;
    meter->has_cost = true;
    cv_dialogue_meter(dialogue, *meter);
}

static void decode_result(Claude *claude, const json_t *result, CvDialogue *dialogue)
{
    const json_t *text = json_object_get(result, "result");
    const json_t *reason = text ? text : json_array_get(json_object_get(result, "errors"), 0);

    meter_result(claude, result, dialogue);
    /* The subtype says "success" even then. */
    if (json_is_true(json_object_get(result, "is_error"))) {
        cv_dialogue_fail(dialogue,
                         reason ? json_string_value(reason) : cv_json_get_text(result, "subtype"));
        return;
    }
    cv_dialogue_end_message(dialogue, claude->has_spoken ? NULL : text);
    cv_dialogue_complete(dialogue);
}

static void decode(void *state, json_t *event, CvDialogue *dialogue)
{
    bool is_main = !cv_json_get_text(event, "parent_tool_use_id");

    if (cv_json_text_is(event, "type", "stream_event") && is_main)
        decode_stream_event(state, json_object_get(event, "event"), dialogue);
    else if (cv_json_text_is(event, "type", "assistant") || cv_json_text_is(event, "type", "user"))
        decode_blocks(state, json_object_get(event, "message"), is_main, dialogue);
    else if (cv_json_text_is(event, "type", "control_request"))
        decode_request(event, dialogue);
    else if (cv_json_text_is(event, "type", "system"))
        decode_system(state, event, dialogue);
    else if (cv_json_text_is(event, "type", "result"))
        decode_result(state, event, dialogue);
}

static bool interrupt(void *state G_GNUC_UNUSED, CvDialogue *dialogue)
{
    cv_dialogue_send(dialogue, json_pack("{ss ss s{ss}}", "type", "control_request", "request_id",
                                         "stop", "request", "subtype", "interrupt"));
    return true;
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
    .options = CV_OBJECT(keys),
    .prepare = prepare,
    .open = open_dialogue,
    .decode = decode,
    .answer = answer,
    .interrupt = interrupt,
    .close = g_free,
};
