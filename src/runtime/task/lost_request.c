#include "runtime/task/lost_request.h"

#include "model/billing.h"
#include "runtime/task/progress.h"

enum {
    /* A count with no more output than this is from the start of a reply. */
    OPENING_OUTPUT_TOKENS = 10,
    /* This covers the instructions and tools of a CLI that has reported nothing yet. */
    FIRST_HARNESS_PROMPT_TOKENS = 5000,
};

void cv_harness_request_note_usage(CvHarnessRequest *request, const CvUsage *change)
{
    if (cv_usage_tokens(change) == 0)
        return;
    request->is_prompt_counted = change->output_tokens <= OPENING_OUTPUT_TOKENS;
    request->output_bytes = 0;
}

/* Assumes that the prompt is as large as the last, and that the price is the task's average. */
CvUsage cv_harness_request_guess(const CvHarnessRequest *request, const CvTask *task)
{
    const CvUsage *so_far = &task->result->usage;
    int64_t prompt = task->context.tokens > 0 ? task->context.tokens : FIRST_HARNESS_PROMPT_TOKENS;
    bool has_begun =
        request->is_announced || cv_usage_tokens(so_far) > 0 || request->output_bytes > 0;
    CvUsage usage = cv_guess_prompt_usage(task, request->is_prompt_counted ? 0 : prompt);

    usage.output_tokens = (int64_t)(request->output_bytes / CV_GUESSED_BYTES_PER_TOKEN);
    if (request->running_calls > 0 || !has_begun || cv_usage_tokens(&usage) == 0)
        return (CvUsage){0};
    usage.cost = cv_billing_assume(&usage);
    if (cv_usage_tokens(so_far) > 0)
        usage.cost *= so_far->cost / cv_billing_assume(so_far);
    usage.estimated = usage.cost > 0;
    return usage;
}

static void follow_harness(CvOpenRequest *request, const CvEvent *record)
{
    CvHarnessRequest *harness = &request->harness;

    if (record->type == CV_EVENT_USAGE) {
        cv_harness_request_note_usage(harness, &record->usage.request);
    } else if (record->type == CV_EVENT_TOOL_CALL) {
        harness->running_calls++;
        request->is_harness_idle = false;
    } else if (record->type == CV_EVENT_TOOL_RESULT) {
        *harness = (CvHarnessRequest){.running_calls = MAX(harness->running_calls - 1, 0)};
    } else if (record->type == CV_EVENT_MESSAGE) {
        request->is_harness_idle = record->message->role == CV_ROLE_ASSISTANT;
        harness->is_prompt_counted &= request->is_harness_idle;
    } else if (record->type == CV_EVENT_INTERRUPTED) {
        *request = (CvOpenRequest){.is_harness_idle = true};
    }
}

/* A pause counts too, because it means that the request was held back after all. */
static bool closes_request(CvEventType type)
{
    return type == CV_EVENT_USAGE || type == CV_EVENT_RETRY || type == CV_EVENT_PAUSED ||
           type == CV_EVENT_COMPACTION || type == CV_EVENT_INTERRUPTED ||
           cv_event_kinds[type].payload == CV_PAYLOAD_RESULT;
}

void cv_open_request_follow(CvOpenRequest *request, CvTask *task, const CvEvent *record)
{
    const CvResumeData *data = &record->resume_data;

    if (task->agent->kind == CV_AGENT_HARNESS) {
        follow_harness(request, record);
    } else if (closes_request(record->type)) {
        *request = (CvOpenRequest){0};
    } else if (record->type == CV_EVENT_REQUEST || data->request.model) {
        request->is_open |= record->type == CV_EVENT_REQUEST;
        request->estimate = data->estimate;
        request->tag = data->request;
    } else if (record->type == CV_EVENT_MESSAGE && record->message->role == CV_ROLE_ASSISTANT) {
        if (request->tag.model)
            cv_limiters_note_working(task->tree->services->limiters, request->tag.model);
        else /* An older covey stored no estimate, and let a reply go uncharged. */
            request->is_open = false;
    }
}

void cv_open_request_write_off(const CvOpenRequest *request, CvTask *task, const char *how)
{
    if (!request->is_open && task->agent->kind != CV_AGENT_HARNESS)
        return;

    CvUsage usage = request->estimate;

    if (task->agent->kind == CV_AGENT_HARNESS && !request->is_harness_idle)
        usage = cv_harness_request_guess(&request->harness, task);

    g_autofree char *remark =
        g_strdup_printf("a request was lost %s, and is %s", how,
                        usage.uncounted ? "charged by estimate" : "unmetered");

    usage.unmetered = 1;
    cv_task_note_usage(task, &usage, task->context, request->tag);
    cv_task_note_remark(task, remark);
}
