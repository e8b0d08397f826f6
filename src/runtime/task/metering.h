/* Ensures that every request that was sent is charged: by the provider's count where that came,
 * and else by an estimate.
 *
 * While a request is in flight, the journal holds an estimate that covers what has arrived so far.
 * That is what the request is charged if its process or its worker is lost. */
#pragma once

#include "core/event.h"
#include "model/model.h"

typedef struct CvTask CvTask;

/* The sender's count of one try. Its owner sets the first three fields. */
typedef struct {
    CvTask *task;
    const CvModel *model;
    int64_t input_tokens; /* an estimate */

    CvRequestTag tag;
    int64_t output_tokens;   /* an estimate of what has arrived */
    int64_t recorded_tokens; /* the output that the journal's estimate allows for */
} CvRequestMeter;

/* Records CV_EVENT_REQUEST. */
void cv_request_meter_start(CvRequestMeter *meter);

/* `tokens` of output have arrived in all. It may record CV_EVENT_CHECKPOINT. */
void cv_request_meter_note_output(CvRequestMeter *meter, int64_t tokens);

/* Returns the usage and cost to charge for the try. It has no tokens if the server did no work. */
CvUsage cv_request_meter_read(const CvRequestMeter *meter, const CvReply *reply);

/* Estimates the usage of a prompt of that size, with no cost. It assumes the same share of cached
 * tokens as in the task's requests so far. */
CvUsage cv_guess_prompt_usage(const CvTask *task, int64_t tokens);
