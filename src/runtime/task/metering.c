#include "runtime/task/metering.h"

#include "model/billing.h"
#include "runtime/task/progress.h"

enum {
    /* The output that a request's first record allows for. Each later record allows half as much
     * again as has arrived, so a long reply needs few. */
    FIRST_OUTPUT_TOKENS = 512,
};

CvUsage cv_guess_prompt_usage(const CvTask *task, int64_t tokens)
{
    const CvUsage *so_far = &task->result->usage;
    double cached_share = (double)so_far->cache_read_tokens / (double)MAX(so_far->input_tokens, 1);

    return (CvUsage){.input_tokens = tokens,
                     .cache_read_tokens = (int64_t)((double)tokens * MIN(cached_share, 1)),
                     .uncounted = 1};
}

static void record_estimate(const CvRequestMeter *meter, CvEventType type)
{
    CvEvent *record = cv_task_new_record(meter->task, type);
    CvUsage usage = cv_guess_prompt_usage(meter->task, meter->input_tokens);

    usage.output_tokens = meter->recorded_tokens;
    cv_billing_price(meter->model, &usage);
    record->resume_data = (CvResumeData){.request = meter->tag, .estimate = usage};
    cv_task_record(meter->task, record);
}

void cv_request_meter_start(CvRequestMeter *meter)
{
    /* The ID is random, since workers make IDs too. The store takes counts up to 1e12. */
    meter->tag = (CvRequestTag){g_intern_string(meter->model->label),
                                (int64_t)g_random_double_range(1, 1e12)};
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
 * zeroes in place of a count, or only the count of the opening. */
CvUsage cv_request_meter_read(const CvRequestMeter *meter, const CvReply *reply)
{
    CvUsage usage = reply->usage;
    bool is_output_counted =
        reply->stop != CV_STOP_NONE && usage.output_tokens > 0 && !reply->has_stale_count;

    if (reply->failure.is_unbilled && meter->output_tokens == 0 && cv_usage_tokens(&usage) == 0)
        return (CvUsage){0};
    if (usage.input_tokens == 0) {
        usage = cv_guess_prompt_usage(meter->task, MAX(meter->input_tokens, 1));
        usage.output_tokens = reply->usage.output_tokens;
    }
    if (!is_output_counted && meter->output_tokens > usage.output_tokens) {
        usage.output_tokens = meter->output_tokens;
        usage.uncounted = 1;
    }
    cv_billing_settle(meter->model, reply, &usage);
    return usage;
}
