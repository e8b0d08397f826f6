#include "io/stream.h"

enum {
    READ_BYTES = 64 * 1024,
    FULL_BYTES = 1024 * 1024,
};

void cv_stream_allocate(uv_handle_t *handle G_GNUC_UNUSED, size_t suggested_size G_GNUC_UNUSED,
                        uv_buf_t *buffer)
{
    static char bytes[READ_BYTES];

    *buffer = uv_buf_init(bytes, sizeof bytes);
}

static void on_written(uv_write_t *request, int status G_GNUC_UNUSED)
{
    g_free(request->data);
    g_free(request);
}

void cv_stream_write(uv_stream_t *stream, const char *bytes, size_t length)
{
    uv_write_t *request = g_new(uv_write_t, 1);
    uv_buf_t buffer = uv_buf_init(g_memdup2(bytes, length), (unsigned)length);

    request->data = buffer.base;
    if (uv_write(request, stream, &buffer, 1, on_written) != 0)
        on_written(request, 0);
}

static void on_ended(uv_shutdown_t *request, int status G_GNUC_UNUSED)
{
    g_free(request);
}

void cv_stream_end(uv_stream_t *stream)
{
    uv_shutdown_t *request = g_new(uv_shutdown_t, 1);

    if (uv_shutdown(request, stream, on_ended) != 0)
        g_free(request);
}

bool cv_stream_is_full(const uv_stream_t *stream)
{
    return uv_stream_get_write_queue_size(stream) > FULL_BYTES;
}
