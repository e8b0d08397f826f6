#include "io/json_socket.h"

#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "base/line_buffer.h"

enum {
    READ_BYTES = 64 * 1024,
    FULL_BYTES = 1024 * 1024,
    MAX_LINE_BYTES = 64 * 1024 * 1024,
};

struct CvJsonSocket {
    uv_poll_t poll; /* first, so the handle converts back */
    int descriptor;
    CvJsonSocketHandler handler;
    void *user;
    CvLineBuffer input;
    GString *output;
    size_t written;
    bool is_deaf; /* the other end reads no more, though it may have more to say */
};

static bool is_freed(const CvJsonSocket *link)
{
    return uv_is_closing((const uv_handle_t *)&link->poll);
}

static void take_line(CvJsonSocket *link)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) message = NULL;

    if (link->input.is_too_long)
        cv_fail(&error, "a line is longer than %d MiB", MAX_LINE_BYTES >> 20);
    else
        message = cv_json_parse(link->input.text->str, link->input.text->len, &error);
    cv_line_buffer_drop(&link->input);
    link->handler.on_message(message, error, link->user);
}

static void take_bytes(CvJsonSocket *link, const char *bytes, const char *end)
{
    while (bytes < end && !is_freed(link)) {
        if (cv_line_buffer_gather(&link->input, &bytes, end))
            take_line(link);
    }
}

static void read_some(CvJsonSocket *link)
{
    char bytes[READ_BYTES];
    ssize_t count = read(link->descriptor, bytes, sizeof bytes);

    if (count > 0) {
        take_bytes(link, bytes, bytes + count);
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
        link->is_deaf = true;
        uv_poll_stop(&link->poll);
        link->handler.on_closed(link->user);
    }
}

/* Returns whether nothing is left. */
static bool write_some(CvJsonSocket *link)
{
    GString *output = link->output;
    ssize_t count =
        write(link->descriptor, output->str + link->written, output->len - link->written);

    link->is_deaf |= count < 0 && errno != EAGAIN && errno != EINTR;
    if (link->is_deaf)
        link->written = output->len;
    else if (count > 0)
        link->written += (size_t)count;
    /* Erasing after every write would move a long queue again and again. */
    if (link->written >= output->len / 2) {
        g_string_erase(output, 0, (gssize)link->written);
        link->written = 0;
    }
    return output->len == 0;
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    CvJsonSocket *link = (CvJsonSocket *)poll;

    /* libuv stops watching after an error, but what was sent before it can still be read. */
    if (status < 0)
        uv_poll_start(poll, UV_READABLE, on_ready);
    if ((events & UV_WRITABLE) && write_some(link)) {
        uv_poll_start(poll, UV_READABLE, on_ready);
        if (link->handler.on_drained)
            link->handler.on_drained(link->user);
    }
    if ((status < 0 || (events & UV_READABLE)) && !is_freed(link))
        read_some(link);
}

CvJsonSocket *cv_json_socket_new(uv_loop_t *loop, int descriptor, CvJsonSocketHandler handler,
                                 void *user)
{
    CvJsonSocket *link = g_new(CvJsonSocket, 1);

    *link = (CvJsonSocket){.descriptor = descriptor,
                           .handler = handler,
                           .user = user,
                           .input = cv_line_buffer_start(MAX_LINE_BYTES),
                           .output = g_string_new(NULL)};
    uv_poll_init(loop, &link->poll, descriptor);
    uv_poll_start(&link->poll, UV_READABLE, on_ready);
    return link;
}

/* Writing waits for the next turn of the loop, so that many messages cost one call. */
void cv_json_socket_send(CvJsonSocket *link, json_t *message)
{
    if (!link->is_deaf) {
        if (link->output->len == 0)
            uv_poll_start(&link->poll, UV_READABLE | UV_WRITABLE, on_ready);
        cv_json_append(link->output, message);
        g_string_append_c(link->output, '\n');
    }
    json_decref(message);
}

bool cv_json_socket_is_full(const CvJsonSocket *link)
{
    return link->output->len - link->written > FULL_BYTES;
}

static void release(uv_handle_t *handle)
{
    CvJsonSocket *link = (CvJsonSocket *)handle;

    close(link->descriptor);
    cv_line_buffer_clear(&link->input);
    g_string_free(link->output, TRUE);
    g_free(link);
}

void cv_json_socket_free(CvJsonSocket *link)
{
    if (!link)
        return;
    if (link->output->len > 0)
        write_some(link);
    uv_close((uv_handle_t *)&link->poll, release);
}
