#include "core/value_codec.h"

static const char *const role_names[] = {
    [CV_ROLE_USER] = "user",
    [CV_ROLE_NOTICE] = "notice",
    [CV_ROLE_ASSISTANT] = "assistant",
    [CV_ROLE_TOOL] = "tool",
};

const char *cv_member_text(const json_t *fields, const char *key)
{
    const char *text = cv_json_get_text(fields, key);

    return text ? text : "";
}

static char *copy_member(const json_t *fields, const char *key)
{
    return g_strdup(cv_json_get_text(fields, key));
}

static bool get_flag(const json_t *fields, const char *key)
{
    return json_is_true(json_object_get(fields, key));
}

static void set_flag(json_t *fields, const char *key, bool value)
{
    if (value)
        json_object_set_new(fields, key, json_true());
}

static void set_count(json_t *fields, const char *key, int64_t value)
{
    if (value != 0)
        json_object_set_new(fields, key, json_integer(value));
}

/* Takes `item`. */
static void append_to(json_t *fields, const char *key, json_t *item)
{
    if (!json_object_get(fields, key))
        json_object_set_new(fields, key, json_array());
    json_array_append_new(json_object_get(fields, key), item);
}

json_t *cv_tool_call_encode(const CvToolCall *call)
{
    return json_pack("{so so so}", "id", cv_json_text(call->id), "name", cv_json_text(call->name),
                     "arguments", cv_json_text(call->arguments));
}

json_t *cv_message_encode(const CvMessage *message)
{
    json_t *fields = json_pack("{ss}", "role", role_names[message->role]);

    set_flag(fields, "is_implicit", message->is_implicit);
    set_flag(fields, "is_error", message->is_error);
    cv_json_set_text(fields, "provider_state", message->provider_state);
    cv_json_set_text(fields, "call_id", message->call_id);
    for (size_t i = 0; i < message->call_count; i++)
        append_to(fields, "calls", cv_tool_call_encode(&message->calls[i]));
    for (guint i = 0; message->images && i < message->images->len; i++) {
        const CvImage *image = &g_array_index(message->images, CvImage, i);

        append_to(fields, "images",
                  json_pack("{so so}", "media_type", cv_json_text(image->media_type), "base64",
                            cv_json_text(image->base64)));
    }
    return fields;
}

static void decode_calls(CvMessage *message, const json_t *calls)
{
    message->call_count = json_array_size(calls);
    message->calls = g_new(CvToolCall, message->call_count);
    for (size_t i = 0; i < message->call_count; i++) {
        const json_t *call = json_array_get(calls, i);

        message->calls[i] = (CvToolCall){.id = g_strdup(cv_member_text(call, "id")),
                                         .name = g_strdup(cv_member_text(call, "name")),
                                         .arguments = g_strdup(cv_member_text(call, "arguments"))};
    }
}

static void decode_images(CvMessage *message, const json_t *images)
{
    message->images = json_array_size(images) > 0 ? cv_images_new() : NULL;
    for (size_t i = 0; i < json_array_size(images); i++) {
        CvImage image = {g_strdup(cv_member_text(json_array_get(images, i), "media_type")),
                         g_strdup(cv_member_text(json_array_get(images, i), "base64"))};

        g_array_append_val(message->images, image);
    }
}

CvMessage *cv_message_decode(const json_t *fields, const char *text)
{
    CvRole role = CV_ROLE_TOOL;

    while (role > CV_ROLE_USER && !cv_json_text_is(fields, "role", role_names[role]))
        role--;

    CvMessage *message = cv_message_new(role, g_strdup(text));

    message->is_implicit = get_flag(fields, "is_implicit");
    message->is_error = get_flag(fields, "is_error");
    message->provider_state = copy_member(fields, "provider_state");
    message->call_id = role == CV_ROLE_TOOL ? g_strdup(cv_member_text(fields, "call_id")) : NULL;
    decode_calls(message, json_object_get(fields, "calls"));
    decode_images(message, json_object_get(fields, "images"));
    return message;
}

json_t *cv_history_encode(const GPtrArray *history)
{
    json_t *messages = json_array();

    for (guint i = 0; i < history->len; i++) {
        const CvMessage *message = history->pdata[i];
        json_t *fields = cv_message_encode(message);

        cv_json_set_text(fields, "text", message->text);
        json_array_append_new(messages, fields);
    }
    return messages;
}

GPtrArray *cv_history_decode(const json_t *messages)
{
    GPtrArray *history = cv_history_new();

    for (size_t i = 0; i < json_array_size(messages); i++) {
        const json_t *fields = json_array_get(messages, i);

        g_ptr_array_add(history, cv_message_decode(fields, cv_member_text(fields, "text")));
    }
    return history;
}

json_t *cv_usage_encode(const CvUsage *usage)
{
    json_t *fields = json_object();

    set_count(fields, "input", usage->input_tokens);
    set_count(fields, "cache_read", usage->cache_read_tokens);
    set_count(fields, "cache_write", usage->cache_write_tokens);
    set_count(fields, "output", usage->output_tokens);
    set_count(fields, "unpriced", usage->unpriced);
    set_count(fields, "uncounted", usage->uncounted);
    set_count(fields, "unmetered", usage->unmetered);
    set_count(fields, "estimated", usage->estimated);
    if (usage->cost != 0)
        json_object_set_new(fields, "cost", json_real(usage->cost));
    return fields;
}

CvUsage cv_usage_decode(const json_t *fields)
{
    return (CvUsage){.input_tokens = cv_json_get_integer(fields, "input", 0),
                     .cache_read_tokens = cv_json_get_integer(fields, "cache_read", 0),
                     .cache_write_tokens = cv_json_get_integer(fields, "cache_write", 0),
                     .output_tokens = cv_json_get_integer(fields, "output", 0),
                     .cost = json_number_value(json_object_get(fields, "cost")),
                     .unpriced = (int)cv_json_get_integer(fields, "unpriced", 0),
                     .uncounted = (int)cv_json_get_integer(fields, "uncounted", 0),
                     .unmetered = (int)cv_json_get_integer(fields, "unmetered", 0),
                     .estimated = (int)cv_json_get_integer(fields, "estimated", 0)};
}

json_t *cv_context_encode(CvContext context)
{
    return json_pack("[II]", (json_int_t)context.tokens, (json_int_t)context.limit);
}

CvContext cv_context_decode(const json_t *pair)
{
    return (CvContext){json_integer_value(json_array_get(pair, 0)),
                       json_integer_value(json_array_get(pair, 1))};
}

json_t *cv_denial_encode(const CvDenial *denial)
{
    json_t *fields = json_object();

    cv_json_set_text(fields, "tool", denial->tool);
    cv_json_set_text(fields, "arguments", denial->arguments);
    cv_json_set_text(fields, "cause", denial->cause);
    cv_json_set_text(fields, "flags", denial->flags);
    return fields;
}

CvDenial *cv_denial_decode(const json_t *fields)
{
    CvDenial *denial = cv_denial_new();

    denial->tool = g_strdup(cv_member_text(fields, "tool"));
    denial->arguments = g_strdup(cv_member_text(fields, "arguments"));
    denial->cause = copy_member(fields, "cause");
    denial->flags = denial->cause ? NULL : g_strdup(cv_member_text(fields, "flags"));
    return denial;
}

json_t *cv_error_encode(const GError *error)
{
    if (!error)
        return NULL;
    return json_pack("{ss so}", "code", cv_error_code_name(cv_error_code_of(error)), "message",
                     cv_json_text(error->message));
}

GError *cv_error_decode(const json_t *fields)
{
    if (!fields)
        return NULL;
    return g_error_new_literal(CV_ERROR, cv_error_code_from_name(cv_json_get_text(fields, "code")),
                               cv_member_text(fields, "message"));
}

CvStatus cv_status_decode(const char *name)
{
    CvStatus status = CV_STATUS_STOPPED;

    while (status > CV_STATUS_QUEUED && g_strcmp0(name, cv_status_name(status)) != 0)
        status--;
    return status;
}

json_t *cv_result_encode(const CvResult *result)
{
    json_t *fields =
        json_pack("{ss so so*}", "status", cv_status_name(result->status), "usage",
                  cv_usage_encode(&result->usage), "error", cv_error_encode(result->error));

    set_flag(fields, "is_structured", result->is_structured);
    set_flag(fields, "has_unlisted_changes", result->has_unlisted_changes);
    set_count(fields, "runtime_ms", (int64_t)result->runtime_ms);
    for (guint i = 0; i < result->denials->len; i++)
        append_to(fields, "denials", cv_denial_encode(result->denials->pdata[i]));
    for (guint i = 0; i < result->changed_files->len; i++)
        append_to(fields, "changed_files", cv_json_text(result->changed_files->pdata[i]));
    for (guint i = 0; i < result->notes->len; i++)
        append_to(fields, "notes", cv_json_text(result->notes->pdata[i]));
    if (result->worktree)
        json_object_set_new(fields, "worktree", json_deep_copy(result->worktree));
    return fields;
}

static void decode_texts(GPtrArray *texts, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (json_is_string(json_array_get(list, i)))
            g_ptr_array_add(texts, g_strdup(json_string_value(json_array_get(list, i))));
    }
}

/* Whatever the fields say, the result has ended, and has an error if and only if it failed. */
CvResult *cv_result_decode(const json_t *fields, const char *output)
{
    const json_t *denials = json_object_get(fields, "denials");
    CvResult *result = cv_result_new();

    result->error = cv_error_decode(json_object_get(fields, "error"));
    result->status =
        cv_json_text_is(fields, "status", "completed") ? CV_STATUS_COMPLETED : CV_STATUS_STOPPED;
    if (result->error)
        result->status = CV_STATUS_FAILED;
    result->output = g_strdup(output);
    result->has_unlisted_changes = get_flag(fields, "has_unlisted_changes");
    result->is_structured = get_flag(fields, "is_structured");
    result->usage = cv_usage_decode(json_object_get(fields, "usage"));
    result->runtime_ms = (uint64_t)cv_json_get_count(fields, "runtime_ms");
    for (size_t i = 0; i < json_array_size(denials); i++)
        g_ptr_array_add(result->denials, cv_denial_decode(json_array_get(denials, i)));
    decode_texts(result->changed_files, json_object_get(fields, "changed_files"));
    decode_texts(result->notes, json_object_get(fields, "notes"));
    result->worktree = json_deep_copy(json_object_get(fields, "worktree"));
    return result;
}
