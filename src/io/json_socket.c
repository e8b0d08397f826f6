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
    bool has_peer_stopped_reading; /* the other end has stopped reading, but may still write */
};

static bool is_freed(const CvJsonSocket *connection)
{
    return uv_is_closing((const uv_handle_t *)&connection->poll);
}

static void take_line(CvJsonSocket *connection)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) message = NULL;

    if (connection->input.is_too_long)
        cv_fail(&error, "a line is longer than %d MiB", MAX_LINE_BYTES >> 20);
    else
        message = cv_json_parse(connection->input.text->str, connection->input.text->len, &error);
    cv_line_buffer_drop(&connection->input);
    connection->handler.on_message(message, error, connection->user);
}

static void take_bytes(CvJsonSocket *connection, const char *bytes, const char *end)
{
    while (bytes < end && !is_freed(connection)) {
        if (cv_line_buffer_gather(&connection->input, &bytes, end))
            take_line(connection);
    }
}

static void read_some(CvJsonSocket *connection)
{
    char bytes[READ_BYTES];
    ssize_t count = read(connection->descriptor, bytes, sizeof bytes);

    if (count > 0) {
        take_bytes(connection, bytes, bytes + count);
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
        connection->has_peer_stopped_reading = true;
        uv_poll_stop(&connection->poll);
        connection->handler.on_closed(connection->user);
    }
}

/* Returns whether all of the output has been written. */
static bool write_some(CvJsonSocket *connection)
{
    GString *output = connection->output;
    ssize_t count = write(connection->descriptor, output->str + connection->written,
                          output->len - connection->written);

    connection->has_peer_stopped_reading |= count < 0 && errno != EAGAIN && errno != EINTR;
    if (connection->has_peer_stopped_reading)
        connection->written = output->len;
    else if (count > 0)
        connection->written += (size_t)count;
    /* Erasing after every write would move a long queue again and again. */
    if (connection->written >= output->len / 2) {
        g_string_erase(output, 0, (gssize)connection->written);
        connection->written = 0;
    }
    return output->len == 0;
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    CvJsonSocket *connection = (CvJsonSocket *)poll;

    /* libuv stops watching after an error, but what was sent before it can still be read. */
    if (status < 0)
        uv_poll_start(poll, UV_READABLE, on_ready);
    if ((events & UV_WRITABLE) && write_some(connection)) {
        uv_poll_start(poll, UV_READABLE, on_ready);
        if (connection->handler.on_drained)
            connection->handler.on_drained(connection->user);
    }
    if ((status < 0 || (events & UV_READABLE)) && !is_freed(connection))
        read_some(connection);
}

CvJsonSocket *cv_json_socket_new(uv_loop_t *loop, int descriptor, CvJsonSocketHandler handler,
                                 void *user)
{
    CvJsonSocket *connection = g_new(CvJsonSocket, 1);

    *connection = (CvJsonSocket){.descriptor = descriptor,
                                 .handler = handler,
                                 .user = user,
                                 .input = cv_line_buffer_start(MAX_LINE_BYTES),
                                 .output = g_string_new(NULL)};
    uv_poll_init(loop, &connection->poll, descriptor);
    uv_poll_start(&connection->poll, UV_READABLE, on_ready);
    return connection;
}

/* Writing waits for the next turn of the loop, so that many messages cost one call. */
void cv_json_socket_send(CvJsonSocket *connection, json_t *message)
{
    if (!connection->has_peer_stopped_reading) {
        if (connection->output->len == 0)
            uv_poll_start(&connection->poll, UV_READABLE | UV_WRITABLE, on_ready);
        cv_json_append(connection->output, message);
        g_string_append_c(connection->output, '\n');
    }
    json_decref(message);
}

bool cv_json_socket_is_full(const CvJsonSocket *connection)
{
    return connection->output->len - connection->written > FULL_BYTES;
}

static void release(uv_handle_t *handle)
{
    CvJsonSocket *connection = (CvJsonSocket *)handle;

    close(connection->descriptor);
    cv_line_buffer_clear(&connection->input);
    g_string_free(connection->output, TRUE);
    g_free(connection);
}

void cv_json_socket_free(CvJsonSocket *connection)
{
    if (!connection)
        return;
    if (connection->output->len > 0)
        write_some(connection);
    uv_close((uv_handle_t *)&connection->poll, release);
}
