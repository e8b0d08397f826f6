#include "runtime/task/lost_request.h"

#include "core/value_codec.h"
#include "model/billing.h"
#include "runtime/task/progress.h"

enum {
    /* A count with no more output than this is from the start of a reply. */
    OPENING_OUTPUT_TOKENS = 10,
    /* For the instructions and tools of a CLI that has reported nothing yet. */
    FIRST_HARNESS_PROMPT_TOKENS = 5000,
};

void cv_harness_request_note_usage(CvHarnessRequest *request, const CvUsage *change)
{
    if (cv_usage_tokens(change) == 0)
        return;
    request->is_prompt_counted = change->output_tokens <= OPENING_OUTPUT_TOKENS;
    request->output_bytes = 0;
}

/* The prompt is taken to be the size of the last, and the price to be the task's so far. */
CvUsage cv_harness_request_guess(const CvHarnessRequest *request, const CvTask *task)
{
    const CvUsage *past = &task->result->usage;
    int64_t prompt = task->context.tokens > 0 ? task->context.tokens : FIRST_HARNESS_PROMPT_TOKENS;
    bool has_begun =
        request->is_announced || cv_usage_tokens(past) > 0 || request->output_bytes > 0;
    CvUsage usage = cv_guess_prompt_usage(task, request->is_prompt_counted ? 0 : prompt);

    usage.output_tokens = (int64_t)(request->output_bytes / CV_GUESSED_BYTES_PER_TOKEN);
    if (request->running_calls > 0 || !has_begun || cv_usage_tokens(&usage) == 0)
        return (CvUsage){0};
    usage.cost = cv_billing_assume(&usage);
    if (cv_usage_tokens(past) > 0)
        usage.cost *= past->cost / cv_billing_assume(past);
    usage.estimated = usage.cost > 0;
    return usage;
}

static void follow_harness(CvOpenRequest *request, const CvEvent *record)
{
    CvHarnessRequest *harness = &request->harness;

    switch (record->type) {
    case CV_EVENT_USAGE:
        cv_harness_request_note_usage(harness, &record->usage.request);
        break;
    case CV_EVENT_TOOL_CALL:
        harness->running_calls++;
        request->is_harness_idle = false;
        break;
    case CV_EVENT_TOOL_RESULT:
        *harness = (CvHarnessRequest){.running_calls = MAX(harness->running_calls - 1, 0)};
        break;
    case CV_EVENT_MESSAGE:
        request->is_harness_idle = record->message->role == CV_ROLE_ASSISTANT;
        harness->is_prompt_counted &= request->is_harness_idle;
        break;
    case CV_EVENT_INTERRUPTED:
        *request = (CvOpenRequest){.is_harness_idle = true};
        break;
    default:
        break;
    }
}

static void read_estimate(CvOpenRequest *request, const json_t *facts)
{
    request->estimate = cv_usage_decode(json_object_get(facts, "estimate"));
    request->model = g_intern_string(cv_json_get_text(facts, "model"));
}

void cv_open_request_follow(CvOpenRequest *request, CvTask *task, const CvEvent *record)
{
    if (task->agent->driver) {
        follow_harness(request, record);
        return;
    }
    switch (record->type) {
    case CV_EVENT_REQUEST:
        request->is_open = true;
        read_estimate(request, record->facts);
        break;
    case CV_EVENT_CHECKPOINT:
        if (record->facts)
            read_estimate(request, record->facts);
        break;
    case CV_EVENT_MESSAGE:
        if (record->message->role != CV_ROLE_ASSISTANT)
            break;
        if (request->model)
            cv_limiters_note_working(task->tree->limiters, request->model);
        else /* with no estimate, the records are of a covey that let a reply go uncharged */
            request->is_open = false;
        break;
    case CV_EVENT_USAGE:
    case CV_EVENT_RETRY:
    case CV_EVENT_PAUSED: /* it was held back after all */
    case CV_EVENT_COMPACTION:
    case CV_EVENT_INTERRUPTED:
    case CV_EVENT_TURN_ENDED:
    case CV_EVENT_TASK_FINISHED:
        *request = (CvOpenRequest){0};
        break;
    default:
        break;
    }
}

void cv_open_request_write_off(const CvOpenRequest *request, CvTask *task, const char *how)
{
    if (!request->is_open && !task->agent->driver)
        return;

    CvUsage usage = request->estimate;

    if (task->agent->driver && !request->is_harness_idle)
        usage = cv_harness_request_guess(&request->harness, task);

    g_autofree char *remark =
        g_strdup_printf("a request was lost %s, and is %s", how,
                        usage.uncounted ? "charged by estimate" : "unmetered");

    usage.unmetered = 1;
    cv_task_note_usage(task, &usage, task->context);
    cv_task_note_remark(task, remark);
}
