#include "tools/worktree/git_thread.h"

enum {
    MAX_THREADS = 4
};

typedef struct {
    uv_async_t ended; /* first, so the handle converts back */
    CvCallback work;
    CvCallback done;
    void *user;
} Job;

static void run_in_thread(void *data, void *unused G_GNUC_UNUSED)
{
    Job *job = data;

    job->work(job->user);
    uv_async_send(&job->ended);
}

static void on_ended(uv_async_t *ended)
{
    Job *job = (Job *)ended;

    job->done(job->user);
    cv_handle_free(job);
}

void cv_git_thread_run(uv_loop_t *loop, CvCallback work, CvCallback done, void *user)
{
    static GThreadPool *threads;
    Job *job = g_new(Job, 1);

    *job = (Job){.work = work, .done = done, .user = user};
    uv_async_init(loop, &job->ended, on_ended);
    if (!threads)
        threads = g_thread_pool_new(run_in_thread, NULL, MAX_THREADS, FALSE, NULL);
    g_thread_pool_push(threads, job, NULL);
}
