/* The loopback model of the fan-out benchmark: bench-model-server WORKERS [SECONDS]
 *
 * Prints its port, and exits after five minutes. Each worker's text is 100 deltas a second, for 2 s
 * unless told otherwise; a stream that is late catches up. GET /stats tells how many were finished,
 * and the most at once. */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "replies.h"

enum {
    DELTA_INTERVAL_MS = 10,
    USUAL_SECONDS = 2,
    LIFETIME_MS = 300000,
    /* Streams are paced a slice at a time, so that a full sweep never starves accept. */
    SLICE = 512,
    MAX_EVENTS = 1024,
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
    long workers;
    long deltas; /* of each worker */
    int listener;
    int epoll;
    GArray *connections; /* by descriptor */
    long streams;
    long peak_streams;
    long finished;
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
        g_strdup_printf("{\"workers_finished\":%ld,\"peak_concurrent_streams\":%ld}\n",
                        server->finished, server->peak_streams);

    g_string_append_printf(connection->out, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n%s",
                           strlen(body), body);
}

static void answer_model(Server *server, Connection *connection, const char *body)
{
    g_autoptr(json_t) request = cv_json_object_or_empty(body);

    connection->is_streaming = cv_replies_append(connection->out, request, server->workers);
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
    else if (strlen(body) >= strtoul(length + strlen(length_header), NULL, 10))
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

    int64_t due = MIN((time_ms - connection->started_ms) / DELTA_INTERVAL_MS, server->deltas);

    for (; connection->deltas_sent < due; connection->deltas_sent++)
        cv_replies_append_word(connection->out);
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
        int pause_ms = server->streams > 0 ? 2 : 1000;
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

int main(int count, char **arguments)
{
    struct rlimit files;

    if (count != 2 && count != 3) {
        fputs("usage: bench-model-server WORKERS [SECONDS]\n", stderr);
        return 2;
    }
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    long seconds = count == 3 ? strtol(arguments[2], NULL, 10) : USUAL_SECONDS;
    Server server = {.workers = strtol(arguments[1], NULL, 10),
                     .deltas = seconds * 1000 / DELTA_INTERVAL_MS,
                     .listener = listen_on_loopback(),
                     .epoll = epoll_create1(0),
                     .connections = g_array_new(FALSE, TRUE, sizeof(Connection))};

    watch(&server, server.listener, EPOLLIN);
    serve(&server);
    return 0;
}
