#include "core/record_codec.h"

#include <string.h>

#include "core/value_codec.h"

static const char *const compaction_statuses[] = {
    [CV_COMPACTION_STARTED] = "started",
    [CV_COMPACTION_COMPLETED] = "completed",
    [CV_COMPACTION_FAILED] = "failed",
};

const char *cv_record_text(const CvEvent *record)
{
    switch (cv_event_kinds[record->type].payload) {
    case CV_PAYLOAD_MESSAGE:
        return record->message->text;
    case CV_PAYLOAD_TOOL:
        return record->tool.result ? record->tool.result->text : NULL;
    case CV_PAYLOAD_RETRY:
        return record->retry.reason;
    case CV_PAYLOAD_START:
        return record->start.task;
    case CV_PAYLOAD_FALLBACK:
        return record->fallback.reason;
    case CV_PAYLOAD_COMPACTION:
        return record->compaction.summary;
    case CV_PAYLOAD_RESULT:
        return record->result->output;
    case CV_PAYLOAD_NOTE:
        return record->note;
    case CV_PAYLOAD_NOTHING:
    case CV_PAYLOAD_DELTA:
    case CV_PAYLOAD_DENIAL:
    case CV_PAYLOAD_USAGE:
    case CV_PAYLOAD_PREVIOUS_AGENT:
    case CV_PAYLOAD_DETAILS:
    case CV_PAYLOAD_MAX_ITERATIONS:
    case CV_PAYLOAD_STATUS:
        break;
    }
    return NULL;
}

static json_t *encode_tool(const CvEvent *record)
{
    const CvMessage *result = record->tool.result;
    json_t *body = json_pack("{s[o] so*}", "calls", cv_tool_call_encode(record->tool.call),
                             "result", result ? cv_message_encode(result) : NULL);

    cv_json_set_text(body, "description", record->tool.description);
    return body;
}

static json_t *encode_usage(const CvEvent *record)
{
    return json_pack("{so so so}", "request", cv_usage_encode(&record->usage.request), "total",
                     cv_usage_encode(&record->usage.total), "context",
                     cv_context_encode(record->usage.context));
}

static json_t *encode_payload(const CvEvent *record)
{
    switch (cv_event_kinds[record->type].payload) {
    case CV_PAYLOAD_MESSAGE:
        return cv_message_encode(record->message);
    case CV_PAYLOAD_TOOL:
        return encode_tool(record);
    case CV_PAYLOAD_DENIAL:
        return cv_denial_encode(record->denial);
    case CV_PAYLOAD_USAGE:
        return encode_usage(record);
    case CV_PAYLOAD_RETRY:
        return json_pack("{sI}", "delay_ms", (json_int_t)record->retry.delay_ms);
    case CV_PAYLOAD_START:
        return json_pack("{ss*}", "parent", record->start.parent_id);
    case CV_PAYLOAD_FALLBACK:
        return json_pack("{so so}", "failed_model", cv_json_text(record->fallback.failed_model),
                         "next_model", cv_json_text(record->fallback.next_model));
    case CV_PAYLOAD_COMPACTION:
        return json_pack("{ss so}", "status", compaction_statuses[record->compaction.status],
                         "context", cv_context_encode(record->compaction.context));
    case CV_PAYLOAD_PREVIOUS_AGENT:
        return json_pack("{ss}", "previous_agent", record->previous_agent);
    case CV_PAYLOAD_DETAILS:
        return json_pack("{sO}", "details", record->details);
    case CV_PAYLOAD_MAX_ITERATIONS:
        return json_pack("{si}", "max_iterations", record->max_iterations);
    case CV_PAYLOAD_STATUS:
        return json_pack("{ss}", "status", cv_status_name(record->status));
    case CV_PAYLOAD_RESULT:
        return cv_result_encode(record->result);
    case CV_PAYLOAD_NOTE:
    case CV_PAYLOAD_NOTHING:
    case CV_PAYLOAD_DELTA:
        break;
    }
    return json_object();
}

static json_t *encode_flag(bool is_set)
{
    return is_set ? json_true() : NULL;
}

static json_t *encode_id(uint64_t id)
{
    return id > 0 ? json_integer((json_int_t)id) : NULL;
}

static json_t *encode_resume_data(const CvEvent *record)
{
    const CvResumeData *data = &record->resume_data;
    bool has_estimate = data->request.model && record->type != CV_EVENT_USAGE;
    json_t *fields =
        json_pack("{so* so* so* so* so* so* so* so* sO* sO* sO*}", "is_background",
                  record->type == CV_EVENT_TASK_STARTED ? json_boolean(data->is_background) : NULL,
                  "is_reminder", encode_flag(data->is_reminder), "is_on_receipt",
                  encode_flag(data->is_on_receipt), "has_effect", encode_flag(data->has_effect),
                  "may_change_files", encode_flag(data->may_change_files), "last_read",
                  encode_id(data->last_read), "request", encode_id((uint64_t)data->request.id),
                  "estimate", has_estimate ? cv_usage_encode(&data->estimate) : NULL, "worktree",
                  data->worktree, "file_versions", data->file_versions, "history", data->history);

    cv_json_set_text(fields, "call_id", data->call_id);
    cv_json_set_text(fields, "message", data->message);
    cv_json_set_text(fields, "model", data->request.model);
    cv_json_set_text(fields, "attempt", data->attempt_id);
    cv_json_set_text(fields, "mailbox", data->mailbox);
    if (cv_limits_are_set(data->limits))
        json_object_update_new(fields, cv_limits_encode(data->limits));
    return fields;
}

json_t *cv_record_encode(const CvEvent *record)
{
    json_t *body = encode_payload(record);
    g_autoptr(json_t) resume_data = encode_resume_data(record);

    if (json_object_size(resume_data) > 0)
        json_object_set(body, "facts", resume_data);
    return body;
}

static CvResumeData decode_resume_data(const json_t *fields)
{
    return (CvResumeData){.is_background = json_is_true(json_object_get(fields, "is_background")),
                          .call_id = g_strdup(cv_json_get_text(fields, "call_id")),
                          .message = g_strdup(cv_json_get_text(fields, "message")),
                          .worktree = json_incref(json_object_get(fields, "worktree")),
                          .limits = cv_limits_decode(fields),
                          .last_read = (uint64_t)cv_json_get_count(fields, "last_read"),
                          .is_reminder = json_is_true(json_object_get(fields, "is_reminder")),
                          .request = {g_intern_string(cv_json_get_text(fields, "model")),
                                      cv_json_get_count(fields, "request")},
                          .estimate = cv_usage_decode(json_object_get(fields, "estimate")),
                          .is_on_receipt = json_is_true(json_object_get(fields, "is_on_receipt")),
                          .has_effect = json_is_true(json_object_get(fields, "has_effect")),
                          .may_change_files =
                              json_is_true(json_object_get(fields, "may_change_files")),
                          .file_versions = json_incref(json_object_get(fields, "file_versions")),
                          .history = json_incref(json_object_get(fields, "history")),
                          .attempt_id = g_strdup(cv_json_get_text(fields, "attempt")),
                          .mailbox = g_strdup(cv_json_get_text(fields, "mailbox"))};
}

static const char *intern_member(const json_t *body, const char *key)
{
    return g_intern_string(cv_member_text(body, key));
}

/* The store holds only the call, so make a reply that contains that one call. */
static void decode_tool(CvEvent *record, const json_t *body, const char *text)
{
    json_t *call = json_array_get(json_object_get(body, "calls"), 0);
    g_autoptr(json_t) request = json_pack("{ss s[O?]}", "role", "assistant", "calls", call);

    record->tool.request = cv_message_decode(request, "");
    record->tool.call = record->tool.request->calls;
    record->tool.description = g_intern_string(cv_json_get_text(body, "description"));
    if (record->type == CV_EVENT_TOOL_RESULT)
        record->tool.result = cv_message_decode(json_object_get(body, "result"), text);
}

static void decode_usage(CvEvent *record, const json_t *body)
{
    record->usage.request = cv_usage_decode(json_object_get(body, "request"));
    record->usage.total = cv_usage_decode(json_object_get(body, "total"));
    record->usage.context = cv_context_decode(json_object_get(body, "context"));
}

static void decode_compaction(CvEvent *record, const json_t *body, const char *summary)
{
    CvCompactionStatus status = CV_COMPACTION_FAILED;

    while (status > CV_COMPACTION_STARTED &&
           !cv_json_text_is(body, "status", compaction_statuses[status]))
        status--;
    record->compaction.status = status;
    record->compaction.summary = g_strdup(summary);
    record->compaction.context = cv_context_decode(json_object_get(body, "context"));
}

static void decode_fallback(CvEvent *record, const json_t *body, const char *reason)
{
    record->fallback.failed_model = intern_member(body, "failed_model");
    record->fallback.next_model = intern_member(body, "next_model");
    record->fallback.reason = g_strdup(reason);
}

static void decode_payload(CvEvent *record, const json_t *body, const char *text_or_null)
{
    const char *text = text_or_null ? text_or_null : "";
    json_t *details = json_object_get(body, "details");

    switch (cv_event_kinds[record->type].payload) {
    case CV_PAYLOAD_MESSAGE:
        record->message = cv_message_decode(body, text);
        break;
    case CV_PAYLOAD_TOOL:
        decode_tool(record, body, text);
        break;
    case CV_PAYLOAD_DENIAL:
        record->denial = cv_denial_decode(body);
        break;
    case CV_PAYLOAD_USAGE:
        decode_usage(record, body);
        break;
    case CV_PAYLOAD_RETRY:
        record->retry.reason = g_strdup(text);
        record->retry.delay_ms = (uint64_t)cv_json_get_count(body, "delay_ms");
        break;
    case CV_PAYLOAD_START:
        record->start.parent_id = g_intern_string(cv_json_get_text(body, "parent"));
        record->start.task = g_strdup(text);
        break;
    case CV_PAYLOAD_FALLBACK:
        decode_fallback(record, body, text);
        break;
    case CV_PAYLOAD_COMPACTION:
        decode_compaction(record, body, text_or_null);
        break;
    case CV_PAYLOAD_PREVIOUS_AGENT:
        record->previous_agent = intern_member(body, "previous_agent");
        break;
    case CV_PAYLOAD_NOTE:
        record->note = g_strdup(record->type == CV_EVENT_PAUSED ? text_or_null : text);
        break;
    case CV_PAYLOAD_DETAILS:
        record->details = json_is_object(details) ? json_incref(details) : json_object();
        break;
    case CV_PAYLOAD_MAX_ITERATIONS:
        record->max_iterations = (int)cv_json_get_integer(body, "max_iterations", 0);
        break;
    case CV_PAYLOAD_STATUS:
        /* A final status comes only with a result. */
        record->status =
            MIN(cv_status_decode(cv_json_get_text(body, "status")), CV_STATUS_STOPPING);
        break;
    case CV_PAYLOAD_RESULT:
        record->result = cv_result_decode(body, text);
        break;
    case CV_PAYLOAD_NOTHING:
    case CV_PAYLOAD_DELTA:
        break;
    }
}

CvEvent *cv_record_decode(const char *type, json_t *body, const char *text)
{
    for (CvEventType known = 0; known < (CvEventType)CV_EVENT_TYPE_COUNT; known++) {
        if (cv_event_kinds[known].payload == CV_PAYLOAD_DELTA ||
            strcmp(cv_event_kinds[known].name, type) != 0)
            continue;

        CvEvent *record = cv_event_new(known);

        record->resume_data = decode_resume_data(json_object_get(body, "facts"));
        decode_payload(record, body, text);
        return record;
    }
    return NULL;
}
