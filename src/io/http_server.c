#include "io/http_server.h"

#include <http_parser.h>
#include <string.h>

#include "io/stream.h"

enum {
    /* A client has this long to send its request, and to hang up once it has the response. */
    CLIENT_TIMEOUT_MS = 30000
};

struct CvHttpServer {
    uv_tcp_t *listener;
    const CvHttpServerHandler *handler;
    void *user;
    GQueue exchanges;
};

struct CvHttpExchange {
    CvHttpServer *server;
    GList link;
    uv_stream_t *stream;
    CvTimer *deadline;
    http_parser parser;
    bool is_read; /* the request is complete, so further bytes are discarded */

    GString *path;
    GHashTable *headers;
    GString *name; /* of the header being read */
    GString *value;
    bool has_value;
    GString *body;
};

static void close_exchange(void *user)
{
    CvHttpExchange *exchange = user;

    exchange->server->handler->on_close(exchange, exchange->server->user);
    g_queue_unlink(&exchange->server->exchanges, &exchange->link);
    cv_handle_free(exchange->stream);
    cv_timer_free(exchange->deadline);
    g_hash_table_unref(exchange->headers);
    g_string_free(exchange->path, TRUE);
    g_string_free(exchange->name, TRUE);
    g_string_free(exchange->value, TRUE);
    g_string_free(exchange->body, TRUE);
    g_free(exchange);
}

static void refuse(CvHttpExchange *exchange, int status, const char *reason)
{
    cv_http_exchange_respond(exchange, status, "Content-Type: text/plain\r\n");
    cv_http_exchange_write(exchange, reason);
    cv_http_exchange_end(exchange);
}

static int on_path(http_parser *parser, const char *bytes, size_t length)
{
    g_string_append_len(((CvHttpExchange *)parser->data)->path, bytes, (gssize)length);
    return 0;
}

static void keep_header(CvHttpExchange *exchange)
{
    if (!exchange->has_value)
        return;

    char *name = g_ascii_strdown(exchange->name->str, -1);
    const char *earlier = g_hash_table_lookup(exchange->headers, name);
    const char *value = g_strchomp(exchange->value->str);

    g_hash_table_insert(exchange->headers, name,
                        earlier ? g_strconcat(earlier, ", ", value, NULL) : g_strdup(value));
    g_string_truncate(exchange->name, 0);
    g_string_truncate(exchange->value, 0);
    exchange->has_value = false;
}

static int on_header_name(http_parser *parser, const char *bytes, size_t length)
{
    CvHttpExchange *exchange = parser->data;

    keep_header(exchange);
    g_string_append_len(exchange->name, bytes, (gssize)length);
    return 0;
}

static int on_header_value(http_parser *parser, const char *bytes, size_t length)
{
    CvHttpExchange *exchange = parser->data;

    exchange->has_value = true;
    g_string_append_len(exchange->value, bytes, (gssize)length);
    return 0;
}

/* Here and below, -1 stops the parser. */
static int on_head(http_parser *parser)
{
    CvHttpExchange *exchange = parser->data;

    keep_header(exchange);
    g_string_truncate(exchange->path, strcspn(exchange->path->str, "?"));
    exchange->server->handler->on_head(exchange, exchange->server->user);
    if (!exchange->is_read && cv_http_exchange_header(exchange, "expect"))
        cv_http_exchange_write(exchange, "HTTP/1.1 100 Continue\r\n\r\n");
    return exchange->is_read ? -1 : 0;
}

static int on_body(http_parser *parser, const char *bytes, size_t length)
{
    CvHttpExchange *exchange = parser->data;
    size_t limit = exchange->server->handler->max_body_bytes;

    if (exchange->body->len + length <= limit) {
        g_string_append_len(exchange->body, bytes, (gssize)length);
        return 0;
    }

    g_autofree char *reason = g_strdup_printf("the request is larger than %zu MiB\n", limit >> 20);

    refuse(exchange, HTTP_STATUS_PAYLOAD_TOO_LARGE, reason);
    return -1;
}

static int on_complete(http_parser *parser)
{
    CvHttpExchange *exchange = parser->data;

    exchange->is_read = true;
    cv_timer_stop(exchange->deadline);
    exchange->server->handler->on_body(exchange, exchange->body, exchange->server->user);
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
    CvHttpExchange *exchange = stream->data;

    if (length < 0) {
        close_exchange(exchange);
    } else if (length > 0 && !exchange->is_read) {
        http_parser_execute(&exchange->parser, &settings, buffer->base, (size_t)length);
        if (!exchange->is_read && HTTP_PARSER_ERRNO(&exchange->parser) != HPE_OK)
            refuse(exchange, HTTP_STATUS_BAD_REQUEST,
                   http_errno_description(HTTP_PARSER_ERRNO(&exchange->parser)));
    }
}

static void on_connection(uv_stream_t *listener, int status)
{
    if (status != 0)
        return;

    CvHttpExchange *exchange = g_new(CvHttpExchange, 1);
    uv_tcp_t *connection = g_new(uv_tcp_t, 1);

    *exchange =
        (CvHttpExchange){.server = listener->data,
                         .link.data = exchange,
                         .stream = (uv_stream_t *)connection,
                         .deadline = cv_timer_new(listener->loop, close_exchange, exchange),
                         .parser.data = exchange,
                         .path = g_string_new(NULL),
                         .headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         .name = g_string_new(NULL),
                         .value = g_string_new(NULL),
                         .body = g_string_new(NULL)};
    g_queue_push_tail_link(&exchange->server->exchanges, &exchange->link);
    http_parser_init(&exchange->parser, HTTP_REQUEST);
    cv_timer_start(exchange->deadline, CLIENT_TIMEOUT_MS);
    uv_tcp_init(listener->loop, connection);
    uv_tcp_nodelay(connection, true);
    connection->data = exchange;
    if (uv_accept(listener, exchange->stream) != 0 ||
        uv_read_start(exchange->stream, cv_stream_allocate, on_read) != 0)
        close_exchange(exchange);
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
    while (server->exchanges.head)
        close_exchange(server->exchanges.head->data);
    cv_handle_free(server->listener);
    g_free(server);
}

const char *cv_http_exchange_method(const CvHttpExchange *exchange)
{
    return http_method_str(exchange->parser.method);
}

const char *cv_http_exchange_path(const CvHttpExchange *exchange)
{
    return exchange->path->str;
}

const char *cv_http_exchange_header(const CvHttpExchange *exchange, const char *name)
{
    return g_hash_table_lookup(exchange->headers, name);
}

void cv_http_exchange_respond(CvHttpExchange *exchange, int status, const char *headers)
{
    g_autofree char *head =
        g_strdup_printf("HTTP/1.1 %d %s\r\nConnection: close\r\nCache-Control: no-store\r\n%s\r\n",
                        status, http_status_str(status), headers);

    exchange->is_read = true;
    cv_http_exchange_write(exchange, head);
}

void cv_http_exchange_write(CvHttpExchange *exchange, const char *text)
{
    cv_stream_write(exchange->stream, text, strlen(text));
}

/* Closing with some of the request unread would reset the connection, and lose the response. */
void cv_http_exchange_end(CvHttpExchange *exchange)
{
    cv_stream_end(exchange->stream);
    cv_timer_start(exchange->deadline, CLIENT_TIMEOUT_MS);
}

bool cv_http_exchange_is_full(const CvHttpExchange *exchange)
{
    return cv_stream_is_full(exchange->stream);
}
