#include "git/git_thread.h"

#include <sys/resource.h>

enum {
    MAX_THREADS = 4,
    /* A thread needs up to 16 at a time. The rest are for model requests, commands and files. */
    DESCRIPTORS_PER_THREAD = 96,
};

typedef struct {
    uv_async_t ended; /* first, so the handle converts back */
    bool can_wait;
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

/* The queue keeps the order of jobs that compare equal. */
static int compare_jobs(const void *one, const void *other, void *unused G_GNUC_UNUSED)
{
    return ((const Job *)one)->can_wait - ((const Job *)other)->can_wait;
}

static void push(uv_loop_t *loop, Job plan)
{
    static GThreadPool *threads;
    Job *job = g_memdup2(&plan, sizeof plan);
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};

    uv_async_init(loop, &job->ended, on_ended);
    if (!threads) {
        getrlimit(RLIMIT_NOFILE, &files);
        threads = g_thread_pool_new(
            run_in_thread, NULL,
            (int)CLAMP(files.rlim_cur / DESCRIPTORS_PER_THREAD, 1, MAX_THREADS), FALSE, NULL);
        g_thread_pool_set_sort_function(threads, compare_jobs, NULL);
    }
    g_thread_pool_push(threads, job, NULL);
}

void cv_git_thread_run(uv_loop_t *loop, CvCallback work, CvCallback done, void *user)
{
    push(loop, (Job){.work = work, .done = done, .user = user});
}

void cv_git_thread_run_last(uv_loop_t *loop, CvCallback work, CvCallback done, void *user)
{
    push(loop, (Job){.can_wait = true, .work = work, .done = done, .user = user});
}
