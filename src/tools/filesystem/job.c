#include "tools/filesystem/job.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/work.h"
#include "tools/filesystem/post_edit.h"

/* Two tasks that edit one file must not each start from the same old content. */
static GMutex change_lock;

/* A command running beside this call could have made a link since the rules saw the path. */
static bool check_paths_unchanged(const CvFileJob *job, GError **error)
{
    for (size_t i = 0; i < job->invocation->path_count; i++) {
        const char *judged = job->invocation->paths[i].resolved;
        g_autofree char *present = cv_path_resolve("/", judged, NULL);

        if (g_strcmp0(present, judged) != 0)
            return cv_fail(error, "%s became a link after it was approved; try again",
                           cv_file_job_name(job, judged));
    }
    return true;
}

static void run_in_thread(void *user)
{
    CvFileJob *job = user;
    const CvFileTool *tool = (const CvFileTool *)job->invocation->tool;
    bool changes_files = tool->tool.access != CV_ACCESS_READ;

    if (changes_files)
        g_mutex_lock(&change_lock);
    if (job->is_cancelled)
        job->error = cv_error_new_cancelled();
    else if (check_paths_unchanged(job, &job->error))
        tool->work(job, &job->error);
    if (changes_files)
        g_mutex_unlock(&change_lock);
}

static void on_finished(const GError *cancellation, void *user)
{
    g_autofree CvFileJob *job = user;
    g_autoptr(GError) problem = job->error;
    const GError *error = cancellation ? cancellation : problem;
    g_autoptr(GString) output = job->output;

    if (error)
        g_string_append(output, error->message);

    char *result = g_utf8_make_valid(output->str, (gssize)output->len);

    if (!error && job->invocation->changed_files && !job->is_cancelled)
        cv_post_edit_start(job->invocation, result);
    else
        cv_invocation_finish(job->invocation, result, error != NULL);
}

static void cancel(CvOp *op)
{
    CvFileJob *job = (CvFileJob *)op;

    job->is_cancelled = true;
    job->work->cancel(job->work);
}

void cv_file_job_start(CvInvocation *invocation)
{
    CvFileJob *job = g_new(CvFileJob, 1);

    *job = (CvFileJob){.op.cancel = cancel,
                       .invocation = invocation,
                       .arguments = invocation->arguments,
                       .path = invocation->paths->resolved,
                       .output = g_string_new(NULL)};
    invocation->running = &job->op;
    job->work = cv_work_start(invocation->context->loop, run_in_thread, on_finished, job);
}

const char *cv_file_job_name(const CvFileJob *job, const char *path)
{
    return cv_path_shortest(job->invocation->context->directory, path);
}

bool cv_file_job_is_full(const CvFileJob *job)
{
    return job->output->len >= CV_RESULT_BODY_BYTES || job->is_cancelled;
}

FILE *cv_file_job_open(const CvFileJob *job, const char *path, GError **error)
{
    const char *name = cv_file_job_name(job, path);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    struct stat status;

    if (descriptor < 0) {
        cv_fail_errno(error, "read", name);
        return NULL;
    }
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        return fdopen(descriptor, "r");
    close(descriptor);
    cv_fail(error, "cannot read %s: it is %s", name,
            g_file_test(path, G_FILE_TEST_IS_DIR) ? "a directory" : "not a regular file");
    return NULL;
}

GString *cv_file_job_read(const CvFileJob *job, const char *path, GError **error)
{
    g_autoptr(FILE) stream = cv_file_job_open(job, path, error);

    if (!stream)
        return NULL;
    return cv_file_read_stream(stream, cv_file_job_name(job, path), CV_MAX_WHOLE_FILE_BYTES, error);
}
