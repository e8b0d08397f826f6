#include "runtime/tool_batch.h"

#include "runtime/tool_call.h"

typedef struct {
    CvOp op; /* first, so the handle converts back */
    GPtrArray *history;
    CvDoneFn done;
    void *user;
    size_t count;
    size_t unfinished;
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

static void put_in_order(Batch *batch)
{
    CvCall *last_ordered = NULL;
    CvCall *last_on_tree = NULL;

    for (CvCall *call = batch->calls; call < batch->calls + batch->count; call++) {
        const CvTool *tool = call->invocation.tool;

        if (tool && tool->is_ordered && last_ordered)
            last_ordered->follower = call;
        else
            cv_call_begin(call);
        if (tool && tool->is_ordered) {
            last_ordered = call;
        } else if (tool && (tool->access == CV_ACCESS_DELEGATE || tool->is_polling)) {
            call->leader = last_on_tree;
            if (last_on_tree)
                last_on_tree->led = call;
            last_on_tree = call;
        }
    }
}

CvOp *cv_tool_batch_start(CvTask *task, CvMessage *reply, bool is_cut_off, GPtrArray *history,
                          CvDoneFn done, void *user)
{
    size_t count = reply->call_count;
    Batch *batch = g_malloc(sizeof *batch + count * sizeof(CvCall));

    *batch = (Batch){{cancel}, history, done, user, count, count};
    for (size_t i = 0; i < count; i++) {
        CvCall *call = &batch->calls[i];

        cv_call_init(call, task, reply, i);
        call->is_incomplete = is_cut_off && i == count - 1;
        call->on_done = on_call_done;
        call->user = batch;
    }
    put_in_order(batch);
    return &batch->op;
}
