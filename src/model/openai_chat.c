/* OpenAI's Chat Completions, and the many servers that imitate it. */
#include <string.h>

#include "model/codec.h"

/* The API streams any number of calls, but refuses a history with more in one message. */
enum {
    MAX_CALLS_PER_MESSAGE = 128
};

static char *make_url(const char *base_url)
{
    return g_strconcat(base_url, "/chat/completions", NULL);
}

static json_t *encode_plain(const char *role, const char *text)
{
    return json_pack("{ss so}", "role", role, "content", cv_json_text(text));
}

/* Some servers parse the arguments of past calls, so what is no object goes back as {}. */
static json_t *encode_call(const CvToolCall *call)
{
    g_autoptr(json_t) parsed = cv_json_parse(call->arguments, strlen(call->arguments), NULL);

    return json_pack("{ss ss s{ss ss}}", "id", call->id, "type", "function", "function", "name",
                     call->name, "arguments", json_is_object(parsed) ? call->arguments : "{}");
}

static json_t *encode_result(const CvMessage *result)
{
    json_t *message = encode_plain("tool", result->text);

    cv_json_set_text(message, "tool_call_id", result->call_id);
    return message;
}

/* `results` holds a message for each of the request's calls. */
static void encode_calls(json_t *messages, const CvMessage *request, CvMessage *const *results)
{
    json_t *group = NULL;

    for (size_t i = 0; i < request->call_count; i++) {
        if (i % MAX_CALLS_PER_MESSAGE == 0) {
            json_t *message =
                encode_plain("assistant", i == 0 && *request->text ? request->text : NULL);

            group = json_array();
            json_object_set_new(message, "tool_calls", group);
            json_array_append_new(messages, message);
        }
        json_array_append_new(group, encode_call(&request->calls[i]));
        json_array_append_new(messages, encode_result(results[i]));
    }
}

static json_t *encode_messages(const CvPrompt *prompt)
{
    CvMessage *const *history = (CvMessage *const *)prompt->history->pdata;
    json_t *messages = json_array();

    if (*prompt->system)
        json_array_append_new(messages, encode_plain("system", prompt->system));
    for (size_t i = 0; i < prompt->history->len; i += 1 + history[i]->call_count) {
        const CvMessage *message = history[i];
        const char *role = message->role == CV_ROLE_ASSISTANT ? "assistant" : "user";

        if (message->call_count > 0)
            encode_calls(messages, message, history + i + 1);
        else
            json_array_append_new(messages, encode_plain(role, message->text));
    }
    return messages;
}

static void encode_tools(const CvRequestSettings *settings, const GPtrArray *specs, json_t *body)
{
    const CvNode *parallel = cv_model_setting(settings->config, "parallel_tool_calls");
    json_t *tools = json_array();

    for (guint i = 0; i < specs->len; i++) {
        const CvToolSpec *spec = specs->pdata[i];

        json_array_append_new(tools, json_pack("{ss s{ss ss sO}}", "type", "function", "function",
                                               "name", spec->name, "description", spec->description,
                                               "parameters", spec->parameters));
    }
    json_object_set_new(body, "tools", tools);
    if (parallel)
        json_object_set_new(body, "parallel_tool_calls",
                            json_boolean(cv_node_boolean(parallel, true)));
}

/* Other servers know only the old name, which OpenAI's reasoning models refuse even by proxy. */
static const char *output_cap_name(const CvRequestSettings *settings)
{
    bool reasons = g_regex_match_simple("^(gpt-[5-9]|o\\d)", settings->id, G_REGEX_RAW, 0);

    return settings->is_compatible_server && !reasons ? "max_tokens" : "max_completion_tokens";
}

static json_t *encode(const CvRequestSettings *settings, const CvPrompt *prompt)
{
    static const char *const sampling_keys[] = {"temperature", "top_p", "frequency_penalty",
                                                "presence_penalty", NULL};
    json_t *body = json_pack("{so sb}", "model", cv_json_text(settings->id), "stream", true);

    if (cv_node_boolean(cv_model_setting(settings->config, "track_usage"), true))
        json_object_set_new(body, "stream_options", json_pack("{sb}", "include_usage", true));
    if (settings->max_output_tokens > 0)
        json_object_set_new(body, output_cap_name(settings),
                            json_integer(settings->max_output_tokens));
    cv_codec_copy_numbers(settings, sampling_keys, body);
    if (prompt->tools->len > 0)
        encode_tools(settings, prompt->tools, body);
    json_object_set_new(body, "messages", encode_messages(prompt));
    return body;
}

/* The state maps each index that the stream has used to its call. */
static void *state_new(void)
{
    return g_hash_table_new(NULL, NULL);
}

/* Not every server numbers its calls properly: a new ID starts a call even at a used index, and a
 * piece with no index continues the last call. */
static CvPartialCall *find_call(GHashTable *by_index, const json_t *piece, CvReply *reply)
{
    void *index = GINT_TO_POINTER((int)cv_json_get_integer(piece, "index", -1));
    const char *id = cv_json_get_text(piece, "id");
    bool has_id = id && *id;
    CvPartialCall *call = g_hash_table_lookup(by_index, index);

    if (!call || (has_id && call->id && strcmp(id, call->id) != 0))
        call = cv_reply_add_call(reply);
    if (has_id && !call->id)
        call->id = g_strdup(id);
    g_hash_table_insert(by_index, index, call);
    g_hash_table_insert(by_index, GINT_TO_POINTER(-1), call);
    return call;
}

static void decode_call(GHashTable *by_index, const json_t *piece, CvReply *reply)
{
    const json_t *function = json_object_get(piece, "function");
    const char *name = cv_json_get_text(function, "name");
    CvPartialCall *call = find_call(by_index, piece, reply);

    if (name && *name && !call->name)
        call->name = g_strdup(name);
    cv_partial_call_add_arguments(call, json_object_get(function, "arguments"));
}

static void decode_delta(GHashTable *by_index, const json_t *delta, CvReply *reply)
{
    const json_t *content = json_object_get(delta, "content");
    const json_t *reasoning = json_object_get(delta, "reasoning_content");
    const json_t *calls = json_object_get(delta, "tool_calls");

    cv_reply_add_text(reply, CV_CHANNEL_REASONING,
                      json_is_string(reasoning) ? reasoning : json_object_get(delta, "reasoning"));
    cv_reply_add_text(reply, CV_CHANNEL_TEXT, content);
    for (size_t i = 0; i < json_array_size(content); i++)
        cv_reply_add_text(reply, CV_CHANNEL_TEXT,
                          json_object_get(json_array_get(content, i), "text"));
    cv_reply_add_text(reply, CV_CHANNEL_TEXT, json_object_get(delta, "refusal"));
    for (size_t i = 0; i < json_array_size(calls); i++)
        decode_call(by_index, json_array_get(calls, i), reply);
}

static void decode_usage(const json_t *usage, CvReply *reply)
{
    const json_t *details = json_object_get(usage, "prompt_tokens_details");

    reply->is_metered = true;
    cv_codec_read_count(usage, "prompt_tokens", &reply->usage.input_tokens);
    cv_codec_read_count(usage, "completion_tokens", &reply->usage.output_tokens);
    cv_codec_read_count(usage, "prompt_cache_hit_tokens", &reply->usage.cache_read_tokens);
    cv_codec_read_count(details, "cached_tokens", &reply->usage.cache_read_tokens);
    cv_codec_read_count(details, "cache_write_tokens", &reply->usage.cache_write_tokens);
}

static CvStop stop_of(const char *reason)
{
    if (g_strcmp0(reason, "length") == 0 || g_strcmp0(reason, "model_length") == 0)
        return CV_STOP_LENGTH;
    return g_strcmp0(reason, "content_filter") == 0 ? CV_STOP_REJECTED : CV_STOP_END;
}

static void decode(void *state, const json_t *event, CvReply *reply)
{
    static const char *const broken_endings[] = {"abort", "error", "insufficient_system_resource",
                                                 NULL};
    const json_t *choice = json_array_get(json_object_get(event, "choices"), 0);
    const json_t *usage = json_object_get(event, "usage");
    const char *reason = cv_json_get_text(choice, "finish_reason");

    decode_delta(state, json_object_get(choice, "delta"), reply);
    if (json_is_object(usage))
        decode_usage(usage, reply);
    if (reason && g_strv_contains(broken_endings, reason))
        cv_failure_set(&reply->failure, CV_FAILURE_TRANSIENT, "the server broke off its reply (%s)",
                       reason);
    cv_reply_set_stop(reply, stop_of(reason), reason);
}

const CvCodec cv_codec_openai_chat = {
    .make_url = make_url,
    .key_header = "Authorization: Bearer ",
    .encode = encode,
    .state_new = state_new,
    .state_free = (GDestroyNotify)g_hash_table_unref,
    .decode = decode,
};
