#include "io/http_server.h"

#include <http_parser.h>
#include <string.h>

#include "io/stream.h"

enum {
    /* For a client to send its request, and to hang up once it has the response. */
    PATIENCE_MS = 30000
};

struct CvHttpServer {
    uv_tcp_t *listener;
    const CvHttpServerHandler *handler;
    void *user;
    GQueue visits;
};

struct CvHttpExchange {
    CvHttpServer *server;
    GList link;
    uv_stream_t *stream;
    CvTimer *deadline;
    http_parser parser;
    bool is_read; /* so further bytes are discarded */

    GString *path;
    GHashTable *headers;
    GString *name; /* of the header being read */
    GString *value;
    bool has_value;
    GString *body;
};

static void close_visit(void *user)
{
    CvHttpExchange *visit = user;

    visit->server->handler->on_close(visit, visit->server->user);
    g_queue_unlink(&visit->server->visits, &visit->link);
    cv_handle_free(visit->stream);
    cv_timer_free(visit->deadline);
    g_hash_table_unref(visit->headers);
    g_string_free(visit->path, TRUE);
    g_string_free(visit->name, TRUE);
    g_string_free(visit->value, TRUE);
    g_string_free(visit->body, TRUE);
    g_free(visit);
}

static void refuse(CvHttpExchange *visit, int status, const char *reason)
{
    cv_http_exchange_respond(visit, status, "Content-Type: text/plain\r\n");
    cv_http_exchange_write(visit, reason);
    cv_http_exchange_end(visit);
}

static int on_path(http_parser *parser, const char *bytes, size_t length)
{
    g_string_append_len(((CvHttpExchange *)parser->data)->path, bytes, (gssize)length);
    return 0;
}

static void keep_header(CvHttpExchange *visit)
{
    if (!visit->has_value)
        return;

    char *name = g_ascii_strdown(visit->name->str, -1);
    const char *earlier = g_hash_table_lookup(visit->headers, name);
    const char *value = g_strchomp(visit->value->str);

    g_hash_table_insert(visit->headers, name,
                        earlier ? g_strconcat(earlier, ", ", value, NULL) : g_strdup(value));
    g_string_truncate(visit->name, 0);
    g_string_truncate(visit->value, 0);
    visit->has_value = false;
}

static int on_header_name(http_parser *parser, const char *bytes, size_t length)
{
    CvHttpExchange *visit = parser->data;

    keep_header(visit);
    g_string_append_len(visit->name, bytes, (gssize)length);
    return 0;
}

static int on_header_value(http_parser *parser, const char *bytes, size_t length)
{
    CvHttpExchange *visit = parser->data;

    visit->has_value = true;
    g_string_append_len(visit->value, bytes, (gssize)length);
    return 0;
}

/* Here and below, -1 stops the parser. */
static int on_head(http_parser *parser)
{
    CvHttpExchange *visit = parser->data;

    keep_header(visit);
    g_string_truncate(visit->path, strcspn(visit->path->str, "?"));
    visit->server->handler->on_head(visit, visit->server->user);
    if (!visit->is_read && cv_http_exchange_header(visit, "expect"))
        cv_http_exchange_write(visit, "HTTP/1.1 100 Continue\r\n\r\n");
    return visit->is_read ? -1 : 0;
}

static int on_body(http_parser *parser, const char *bytes, size_t length)
{
    CvHttpExchange *visit = parser->data;
    size_t limit = visit->server->handler->max_body_bytes;

    if (visit->body->len + length <= limit) {
        g_string_append_len(visit->body, bytes, (gssize)length);
        return 0;
    }

    g_autofree char *reason = g_strdup_printf("the request is larger than %zu MiB\n", limit >> 20);

    refuse(visit, HTTP_STATUS_PAYLOAD_TOO_LARGE, reason);
    return -1;
}

static int on_complete(http_parser *parser)
{
    CvHttpExchange *visit = parser->data;

    visit->is_read = true;
    cv_timer_stop(visit->deadline);
    visit->server->handler->on_body(visit, visit->body, visit->server->user);
    return -1;
}

static void on_read(uv_stream_t *stream, ssize_t length, const uv_buf_t *buffer)
{
    static const http_parser_settings settings = {.on_url = on_path,
                                                  .on_header_field = on_header_name,
                                                  .on_header_value = on_header_value,
                                                  .on_headers_complete = on_head,
                                                  .on_body = on_body,
                                                  .on_message_complete = on_complete};
    CvHttpExchange *visit = stream->data;

    if (length < 0) {
        close_visit(visit);
    } else if (length > 0 && !visit->is_read) {
        http_parser_execute(&visit->parser, &settings, buffer->base, (size_t)length);
        if (!visit->is_read && HTTP_PARSER_ERRNO(&visit->parser) != HPE_OK)
            refuse(visit, HTTP_STATUS_BAD_REQUEST,
                   http_errno_description(HTTP_PARSER_ERRNO(&visit->parser)));
    }
}

static void on_connection(uv_stream_t *listener, int status)
{
    if (status != 0)
        return;

    CvHttpExchange *visit = g_new(CvHttpExchange, 1);
    uv_tcp_t *connection = g_new(uv_tcp_t, 1);

    *visit =
        (CvHttpExchange){.server = listener->data,
                         .link.data = visit,
                         .stream = (uv_stream_t *)connection,
                         .deadline = cv_timer_new(listener->loop, close_visit, visit),
                         .parser.data = visit,
                         .path = g_string_new(NULL),
                         .headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         .name = g_string_new(NULL),
                         .value = g_string_new(NULL),
                         .body = g_string_new(NULL)};
    g_queue_push_tail_link(&visit->server->visits, &visit->link);
    http_parser_init(&visit->parser, HTTP_REQUEST);
    cv_timer_start(visit->deadline, PATIENCE_MS);
    uv_tcp_init(listener->loop, connection);
    uv_tcp_nodelay(connection, true);
    connection->data = visit;
    if (uv_accept(listener, visit->stream) != 0 ||
        uv_read_start(visit->stream, cv_stream_allocate, on_read) != 0)
        close_visit(visit);
}

CvHttpServer *cv_http_server_new(uv_loop_t *loop, int listener, const CvHttpServerHandler *handler,
                                 void *user)
{
    CvHttpServer *server = g_new(CvHttpServer, 1);

    *server = (CvHttpServer){.listener = g_new(uv_tcp_t, 1), .handler = handler, .user = user};
    uv_tcp_init(loop, server->listener);
    server->listener->data = server;
    uv_tcp_open(server->listener, listener);
    uv_listen((uv_stream_t *)server->listener, SOMAXCONN, on_connection);
    return server;
}

void cv_http_server_free(CvHttpServer *server)
{
    while (server->visits.head)
        close_visit(server->visits.head->data);
    cv_handle_free(server->listener);
    g_free(server);
}

const char *cv_http_exchange_method(const CvHttpExchange *visit)
{
    return http_method_str(visit->parser.method);
}

const char *cv_http_exchange_path(const CvHttpExchange *visit)
{
    return visit->path->str;
}

const char *cv_http_exchange_header(const CvHttpExchange *visit, const char *name)
{
    return g_hash_table_lookup(visit->headers, name);
}

void cv_http_exchange_respond(CvHttpExchange *visit, int status, const char *headers)
{
    g_autofree char *head =
        g_strdup_printf("HTTP/1.1 %d %s\r\nConnection: close\r\nCache-Control: no-store\r\n%s\r\n",
                        status, http_status_str(status), headers);

    visit->is_read = true;
    cv_http_exchange_write(visit, head);
}

void cv_http_exchange_write(CvHttpExchange *visit, const char *text)
{
    cv_stream_write(visit->stream, text, strlen(text));
}

/* Closing with some of the request unread would reset the connection, and lose the response. */
void cv_http_exchange_end(CvHttpExchange *visit)
{
    cv_stream_end(visit->stream);
    cv_timer_start(visit->deadline, PATIENCE_MS);
}

bool cv_http_exchange_is_full(const CvHttpExchange *visit)
{
    return cv_stream_is_full(visit->stream);
}
