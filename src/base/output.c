#include "base/output.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum {
    FULL_BYTES = 1024 * 1024
};

/* The loop and the thread each hold a reference, so a thread stuck in write can be abandoned. */
struct CvOutput {
    int descriptor;
    CvCallback on_change;
    void *user;
    GThread *thread;
    CvSoon deferred_wake; /* wakes the thread once per loop turn, however much was written */

    GMutex lock; /* guards the rest */
    GCond wake;
    uv_async_t *changed; /* NULL once freed */
    GString *queue;
    size_t unwritten; /* the queue, and what the thread has taken from it */
    int error;
};

/* Returns the errno of a failure, or 0. */
static int write_all(int descriptor, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t written = write(descriptor, bytes, length);

        if (written >= 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            /* Another program that shares the descriptor has made it non-blocking. */
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

static void clear(void *data)
{
    CvOutput *output = data;

    g_string_free(output->queue, TRUE);
    g_mutex_clear(&output->lock);
    g_cond_clear(&output->wake);
}

/* Called with the lock held, which it gives up while writing. */
static void write_queue(CvOutput *output)
{
    g_autoptr(GString) taken = output->queue;
    int error = output->error;

    output->queue = g_string_new(NULL);
    g_mutex_unlock(&output->lock);
    if (error == 0)
        error = write_all(output->descriptor, taken->str, taken->len);
    g_mutex_lock(&output->lock);
    output->error = error;
    output->unwritten -= taken->len;
    if (output->changed && (output->unwritten == 0 || error))
        uv_async_send(output->changed);
}

static void *run_thread(void *data)
{
    CvOutput *output = data;

    g_mutex_lock(&output->lock);
    while (output->changed) {
        if (output->queue->len > 0)
            write_queue(output);
        else
            g_cond_wait(&output->wake, &output->lock);
    }
    g_mutex_unlock(&output->lock);
    g_atomic_rc_box_release_full(output, clear);
    return NULL;
}

static void on_changed(uv_async_t *handle)
{
    CvOutput *output = handle->data;

    output->on_change(output->user);
}

static void wake_thread(void *user)
{
    CvOutput *output = user;

    g_cond_signal(&output->wake);
}

CvOutput *cv_output_new(uv_loop_t *loop, int descriptor, CvCallback on_change, void *user)
{
    CvOutput *output = g_atomic_rc_box_new0(CvOutput);

    output->descriptor = descriptor;
    output->on_change = on_change;
    output->user = user;
    output->queue = g_string_new(NULL);
    cv_soon_init(&output->deferred_wake, loop, wake_thread, output);
    g_mutex_init(&output->lock);
    g_cond_init(&output->wake);
    output->changed = g_new(uv_async_t, 1);
    uv_async_init(loop, output->changed, on_changed);
    output->changed->data = output;
    output->thread = g_thread_new("output", run_thread, g_atomic_rc_box_acquire(output));
    return output;
}

void cv_output_write(CvOutput *output, const char *text, size_t length)
{
    g_mutex_lock(&output->lock);
    g_string_append_len(output->queue, text, (gssize)length);
    output->unwritten += length;
    g_mutex_unlock(&output->lock);
    cv_soon_schedule(&output->deferred_wake);
}

static size_t unwritten_bytes(CvOutput *output)
{
    g_mutex_lock(&output->lock);

    size_t unwritten = output->unwritten;

    g_mutex_unlock(&output->lock);
    return unwritten;
}

bool cv_output_is_full(CvOutput *output)
{
    return unwritten_bytes(output) > FULL_BYTES;
}

bool cv_output_is_empty(CvOutput *output)
{
    return unwritten_bytes(output) == 0;
}

int cv_output_error(CvOutput *output)
{
    g_mutex_lock(&output->lock);

    int error = output->error;

    g_mutex_unlock(&output->lock);
    return error;
}

void cv_output_free(CvOutput *output)
{
    cv_soon_cancel(&output->deferred_wake);
    g_mutex_lock(&output->lock);

    bool might_be_stuck = output->unwritten > 0;

    cv_handle_free(g_steal_pointer(&output->changed));
    g_cond_signal(&output->wake);
    g_mutex_unlock(&output->lock);
    if (might_be_stuck)
        g_thread_unref(output->thread);
    else
        g_thread_join(output->thread);
    g_atomic_rc_box_release_full(output, clear);
}
