#include "runtime/metering.h"

#include "core/value_codec.h"
#include "runtime/task_progress.h"

enum {
    /* The output that a request's first record allows for. Each later one allows half as much again
     * as has arrived, so a long reply needs few. */
    FIRST_OUTPUT_TOKENS = 512
};

/* As much of the prompt is taken to be cached as has been in the task's requests so far. */
static CvUsage guess_prompt(const CvTask *task, int64_t tokens)
{
    const CvUsage *past = &task->result->usage;
    double cached_share = (double)past->cache_read_tokens / (double)MAX(past->input_tokens, 1);

    return (CvUsage){.input_tokens = tokens,
                     .cache_read_tokens = (int64_t)((double)tokens * MIN(cached_share, 1)),
                     .uncounted = 1};
}

static void set_cost(const CvModel *model, CvUsage *usage)
{
    cv_model_set_cost(model, usage);
    usage->estimated = usage->uncounted > 0 && usage->cost > 0;
}

static json_t *describe_estimate(const CvRequestMeter *meter)
{
    CvUsage usage = guess_prompt(meter->task, meter->input_tokens);

    usage.output_tokens = meter->recorded_tokens;
    set_cost(meter->model, &usage);
    return json_pack("{so so}", "estimate", cv_usage_encode(&usage), "model",
                     cv_json_text(meter->model->label));
}

static void record_estimate(const CvRequestMeter *meter, CvEventType type)
{
    CvEvent *record = cv_task_new_record(meter->task, type);

    record->facts = describe_estimate(meter);
    cv_task_record(meter->task, record);
}

void cv_request_meter_start(CvRequestMeter *meter)
{
    meter->recorded_tokens = FIRST_OUTPUT_TOKENS;
    record_estimate(meter, CV_EVENT_REQUEST);
}

void cv_request_meter_note_output(CvRequestMeter *meter, int64_t tokens)
{
    meter->output_tokens = tokens;
    if (tokens <= meter->recorded_tokens)
        return;
    meter->recorded_tokens = tokens + tokens / 2;
    record_estimate(meter, CV_EVENT_CHECKPOINT);
}

/* Some APIs count the prompt as the stream opens, and the output only as it ends. Some servers send
 * zeroes in place of a count. */
CvUsage cv_request_meter_read(const CvRequestMeter *meter, const CvReply *reply)
{
    CvUsage usage = reply->usage;
    bool is_output_counted = reply->stop != CV_STOP_NONE && usage.output_tokens > 0;

    if (reply->failure.is_unbilled && meter->output_tokens == 0 && cv_usage_tokens(&usage) == 0)
        return (CvUsage){0};
    if (usage.input_tokens == 0) {
        usage = guess_prompt(meter->task, MAX(meter->input_tokens, 1));
        usage.output_tokens = reply->usage.output_tokens;
    }
    if (!is_output_counted && meter->output_tokens > usage.output_tokens) {
        usage.output_tokens = meter->output_tokens;
        usage.uncounted = 1;
    }
    set_cost(meter->model, &usage);
    return usage;
}

static void read_estimate(CvOpenRequest *request, const json_t *facts)
{
    request->estimate = cv_usage_decode(json_object_get(facts, "estimate"));
    request->model = g_intern_string(cv_json_get_text(facts, "model"));
}

void cv_open_request_follow(CvOpenRequest *request, CvTask *task, const CvEvent *record)
{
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

/* A CLI's request is taken to be the size of its last, at the price of the task's tokens so far. */
static CvUsage guess_harness_request(const CvTask *task)
{
    const CvUsage *past = &task->result->usage;

    if (task->context.tokens == 0 || cv_usage_tokens(past) == 0)
        return (CvUsage){0};

    CvUsage usage = guess_prompt(task, task->context.tokens);

    usage.cost = past->cost * (double)usage.input_tokens / (double)cv_usage_tokens(past);
    usage.estimated = usage.cost > 0;
    return usage;
}

void cv_open_request_write_off(const CvOpenRequest *request, CvTask *task, const char *how)
{
    if (!request->is_open && !task->agent->driver)
        return;

    CvUsage usage = task->agent->driver ? guess_harness_request(task) : request->estimate;
    g_autofree char *remark =
        g_strdup_printf("a request was lost %s, and is %s", how,
                        usage.uncounted ? "charged by estimate" : "unmetered");

    usage.unmetered = 1;
    cv_task_note_usage(task, &usage, task->context);
    cv_task_note_remark(task, remark);
}
