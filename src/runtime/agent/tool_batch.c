#include "runtime/agent/tool_batch.h"

#include "runtime/call/tool_call.h"

enum {
    /* Without this, a reply could start more processes and connections than the system allows. */
    MAX_CALLS_AT_ONCE = 128
};

typedef struct {
    CvOp op; /* first, so the handle converts back */
    GPtrArray *history;
    CvDoneFn done;
    void *user;
    size_t count;
    size_t unfinished;
    CvSoon opened; /* counts as unfinished, in case every call is done already */
    CvCall calls[];
} Batch;

static void on_call_done(void *user)
{
    Batch *batch = user;

    if (--batch->unfinished > 0)
        return;
    for (size_t i = 0; i < batch->count; i++)
        g_ptr_array_add(batch->history, batch->calls[i].result);
    batch->done(NULL, batch->user);
    g_free(batch);
}

static void cancel(CvOp *op)
{
    Batch *batch = (Batch *)op;

    for (size_t i = 0; i < batch->count; i++)
        cv_call_cancel(&batch->calls[i]);
}

/* The calls of a lane run one after another. */
static void join_lane(CvCall **last_in_lane, CvCall *call)
{
    if (*last_in_lane)
        (*last_in_lane)->follower = call;
    else
        cv_call_begin(call);
    *last_in_lane = call;
}

static void put_in_order(Batch *batch)
{
    CvCall *lanes[MAX_CALLS_AT_ONCE] = {0};
    size_t in_lanes = 0;
    CvCall *last_ordered = NULL;
    CvCall *last_on_tree = NULL;

    for (CvCall *call = batch->calls; call < batch->calls + batch->count; call++) {
        const CvTool *tool = call->invocation.tool;

        if (call->result)
            continue;
        if (tool && tool->is_ordered) {
            join_lane(&last_ordered, call);
        } else if (tool && (tool->access == CV_ACCESS_DELEGATE || tool->is_polling)) {
            cv_call_begin(call);
            call->leader = last_on_tree;
            if (last_on_tree)
                last_on_tree->led = call;
            last_on_tree = call;
        } else if (tool && tool->is_resumable) {
            cv_call_begin(call); /* it only waits for a task, and tasks queue for slots */
        } else {
            join_lane(&lanes[in_lanes++ % MAX_CALLS_AT_ONCE], call);
        }
    }
}

static Batch *new_batch(CvTask *task, CvMessage *reply, GPtrArray *history, CvDoneFn done,
                        void *user)
{
    size_t count = reply->call_count;
    Batch *batch = g_malloc(sizeof *batch + count * sizeof(CvCall));

    *batch = (Batch){.op.cancel = cancel,
                     .history = history,
                     .done = done,
                     .user = user,
                     .count = count,
                     .unfinished = count};
    for (size_t i = 0; i < count; i++) {
        cv_call_init(&batch->calls[i], task, reply, i);
        batch->calls[i].on_done = on_call_done;
        batch->calls[i].user = batch;
    }
    return batch;
}

CvOp *cv_tool_batch_start(CvTask *task, CvMessage *reply, bool is_cut_off, GPtrArray *history,
                          CvDoneFn done, void *user)
{
    Batch *batch = new_batch(task, reply, history, done, user);

    batch->calls[batch->count - 1].is_incomplete = is_cut_off;
    put_in_order(batch);
    return &batch->op;
}

CvOp *cv_tool_batch_resume(CvTask *task, CvMessage *reply, const CvRecordedCall *recorded,
                           GPtrArray *history, CvDoneFn done, void *user)
{
    Batch *batch = new_batch(task, reply, history, done, user);

    for (size_t i = 0; i < batch->count; i++) {
        CvCall *call = &batch->calls[i];
        const CvTool *tool = call->invocation.tool;

        call->result = recorded[i].result ? cv_message_ref(recorded[i].result) : NULL;
        /* A worker runs only what its own model asks for. */
        call->is_lost =
            (recorded[i].has_begun || task->tree->upstream) && !(tool && tool->is_resumable);
        batch->unfinished -= call->result != NULL;
    }
    batch->unfinished++;
    cv_soon_init(&batch->opened, task->loop, on_call_done, batch);
    cv_soon_schedule(&batch->opened);
    put_in_order(batch);
    return &batch->op;
}
