#include "base/work.h"

#include "base/error.h"

typedef struct {
    CvOp op; /* first, so the handle converts back */
    uv_work_t request;
    bool is_cancelled;
    CvCallback work;
    CvDoneFn done;
    void *user;
} Work;

static void run_in_thread(uv_work_t *request)
{
    const Work *work = request->data;

    work->work(work->user);
}

static void on_finished(uv_work_t *request, int status)
{
    g_autofree Work *work = request->data;
    g_autoptr(GError) error = status == UV_ECANCELED ? cv_error_new_cancelled() : NULL;

    work->done(error, work->user);
}

static void cancel(CvOp *op)
{
    Work *work = (Work *)op;

    if (!work->is_cancelled)
        uv_cancel((uv_req_t *)&work->request);
    work->is_cancelled = true;
}

CvOp *cv_work_start(uv_loop_t *loop, CvCallback work, CvDoneFn done, void *user)
{
    Work *self = g_new(Work, 1);

    *self =
        (Work){.op.cancel = cancel, .request.data = self, .work = work, .done = done, .user = user};
    uv_queue_work(loop, &self->request, run_in_thread, on_finished);
    return &self->op;
}
