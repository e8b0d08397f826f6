/* The loopback model of the benchmarks; --help lists its options.
 *
 * Prints its port, and exits after ten minutes. A text's deltas come at an even pace, and a stream
 * that is late catches up. GET /stats tells what it has served. */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "replies.h"

enum {
    LIFETIME_MS = 600000,
    /* Streams are paced a slice at a time, so that a full sweep never starves accept. */
    SLICE = 512,
    MAX_EVENTS = 1024,
    STREAMING_PAUSE_MS = 2,
    IDLE_PAUSE_MS = 1000,
};

typedef struct {
    GString *in; /* NULL while the descriptor is unused */
    GString *out;
    bool is_streaming;
    bool is_finishing; /* the end of the stream is in `out` */
    int64_t started_ms;
    int64_t deltas_sent;
} Connection;

typedef struct {
    CvWorkload workload;
    int deltas; /* in each text */
    int stream_ms;
    int listener;
    int epoll;
    GArray *connections; /* by descriptor */
    long streams;
    long peak_streams;
    long finished;
    long request_bytes;
    int64_t first_request_us;
} Server;

static int64_t now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

static Connection *connection_at(const Server *server, int descriptor)
{
    return &g_array_index(server->connections, Connection, descriptor);
}

static void close_connection(Server *server, int descriptor)
{
    Connection *connection = connection_at(server, descriptor);

    server->streams -= connection->is_streaming;
    g_string_free(connection->in, TRUE);
    g_string_free(connection->out, TRUE);
    *connection = (Connection){0};
    close(descriptor);
}

static void flush(Server *server, int descriptor)
{
    Connection *connection = connection_at(server, descriptor);

    while (connection->out->len > 0) {
        ssize_t sent = send(descriptor, connection->out->str, connection->out->len, MSG_NOSIGNAL);

        if (sent < 0) {
            if (errno != EAGAIN)
                close_connection(server, descriptor);
            return;
        }
        g_string_erase(connection->out, 0, sent);
    }
    if (connection->is_finishing) {
        connection->is_streaming = connection->is_finishing = false;
        server->streams--;
        server->finished++;
    }
}

static void answer_stats(const Server *server, Connection *connection)
{
    g_autofree char *body =
        g_strdup_printf("{\"workers_finished\":%ld,\"streams\":%ld,\"peak_concurrent_streams\":%ld,"
                        "\"request_bytes\":%ld,\"first_request_us\":%" G_GINT64_FORMAT "}\n",
                        server->finished, server->streams, server->peak_streams,
                        server->request_bytes, server->first_request_us);

    g_string_append_printf(connection->out, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n%s",
                           strlen(body), body);
}

static void answer_model(Server *server, Connection *connection, const char *body)
{
    if (server->first_request_us == 0)
        server->first_request_us = g_get_monotonic_time();
    server->request_bytes += (long)strlen(body);
    connection->is_streaming = cv_replies_append(connection->out, body, &server->workload);
    connection->started_ms = now_ms();
    connection->deltas_sent = 0;
    server->streams += connection->is_streaming;
    server->peak_streams = MAX(server->peak_streams, server->streams);
}

static void answer_if_whole(Server *server, Connection *connection)
{
    static const char length_header[] = "\ncontent-length:";
    const char *request = connection->in->str;
    const char *head_end = strstr(request, "\r\n\r\n");

    if (!head_end)
        return;

    const char *length = strcasestr(request, length_header);
    const char *body = head_end + strlen("\r\n\r\n");

    if (!length)
        answer_stats(server, connection);
    else if (connection->in->len - (size_t)(body - request) >=
             strtoul(length + strlen(length_header), NULL, 10))
        answer_model(server, connection, body);
    else
        return;
    g_string_truncate(connection->in, 0);
}

static void receive(Server *server, int descriptor)
{
    Connection *connection = connection_at(server, descriptor);
    char bytes[64 * 1024];
    ssize_t length = 0;

    while ((length = recv(descriptor, bytes, sizeof bytes, 0)) > 0)
        g_string_append_len(connection->in, bytes, length);
    if (length == 0 || errno != EAGAIN) {
        close_connection(server, descriptor);
        return;
    }
    answer_if_whole(server, connection);
    flush(server, descriptor);
}

static void pace(Server *server, int descriptor, int64_t time_ms)
{
    Connection *connection = connection_at(server, descriptor);

    if (!connection->is_streaming || connection->is_finishing || connection->out->len > 0)
        return;

    int64_t elapsed_ms = MIN(time_ms - connection->started_ms, server->stream_ms);
    int64_t due = server->deltas * elapsed_ms / server->stream_ms;

    for (; connection->deltas_sent < due; connection->deltas_sent++)
        cv_replies_append_delta(connection->out, &server->workload);
    connection->is_finishing = due == server->deltas;
    if (connection->is_finishing)
        cv_replies_append_end(connection->out, "stop", server->deltas);
    flush(server, descriptor);
}

static void watch(const Server *server, int descriptor, uint32_t events)
{
    struct epoll_event event = {.events = events, .data.fd = descriptor};

    epoll_ctl(server->epoll, EPOLL_CTL_ADD, descriptor, &event);
}

static void accept_all(Server *server)
{
    for (int descriptor;
         (descriptor = accept4(server->listener, NULL, NULL, SOCK_NONBLOCK)) >= 0;) {
        g_array_set_size(server->connections, MAX(server->connections->len, descriptor + 1U));
        *connection_at(server, descriptor) =
            (Connection){.in = g_string_new(NULL), .out = g_string_new(NULL)};
        watch(server, descriptor, EPOLLIN | EPOLLOUT | EPOLLET);
    }
}

static int listen_on_loopback(void)
{
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;

    /* Accepted sockets inherit it. */
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, 65535) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0)
        g_error("cannot listen: %s", g_strerror(errno));
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

static void serve(Server *server)
{
    guint cursor = 0;

    for (int64_t deadline_ms = now_ms() + LIFETIME_MS; now_ms() < deadline_ms;) {
        struct epoll_event events[MAX_EVENTS];
        int pause_ms = server->streams > 0 ? STREAMING_PAUSE_MS : IDLE_PAUSE_MS;
        int ready = epoll_wait(server->epoll, events, MAX_EVENTS, cursor > 0 ? 0 : pause_ms);

        for (int i = 0; i < ready; i++) {
            if (events[i].data.fd == server->listener)
                accept_all(server);
            else
                receive(server, events[i].data.fd);
        }

        guint end = MIN(cursor + SLICE, server->connections->len);

        for (int64_t time_ms = now_ms(); cursor < end; cursor++)
            pace(server, (int)cursor, time_ms);
        cursor = cursor < server->connections->len ? cursor : 0;
    }
}

static void read_options(Server *server, int count, char **arguments)
{
    CvWorkload *workload = &server->workload;
    const GOptionEntry options[] = {
        {"workers", 0, 0, G_OPTION_ARG_INT, &workload->workers, "That the lead starts", "1"},
        {"thoughts", 0, 0, G_OPTION_ARG_INT, &workload->thoughts, "Calls before a text", "1"},
        {"thought-bytes", 0, 0, G_OPTION_ARG_INT, &workload->thought_bytes, "Padding of each", "0"},
        {"deltas", 0, 0, G_OPTION_ARG_INT, &server->deltas, "In each text", "200"},
        {"words", 0, 0, G_OPTION_ARG_INT, &workload->words_per_delta, "In each delta", "1"},
        {"stamps", 0, 0, G_OPTION_ARG_NONE, &workload->has_stamps, "Send times, not words", NULL},
        {"stream-ms", 0, 0, G_OPTION_ARG_INT, &server->stream_ms, "How long a text takes", "2000"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;

    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, &count, &arguments, &error))
        g_error("%s", error->message);
    server->stream_ms = MAX(server->stream_ms, 1);
}

int main(int count, char **arguments)
{
    Server server = {.workload = {.workers = 1, .thoughts = 1, .words_per_delta = 1},
                     .deltas = 200,
                     .stream_ms = 2000,
                     .epoll = epoll_create1(0),
                     .connections = g_array_new(FALSE, TRUE, sizeof(Connection))};
    struct rlimit files;

    read_options(&server, count, arguments);
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    server.listener = listen_on_loopback();
    watch(&server, server.listener, EPOLLIN);
    serve(&server);
    return 0;
}
