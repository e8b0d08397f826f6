#include "serve/mcp/http.h"

#include <http_parser.h>
#include <string.h>

#include "io/http_server.h"
#include "io/loopback.h"
#include "mcp/headers.h"
#include "mcp/protocol.h"

struct CvMcpHttp {
    CvMcpService *service;
    const char *token;
    CvHttpServer *server;
    GHashTable *calls; /* by CvHttpExchange */
};

typedef struct {
    CvMcpChannel channel; /* first, so the handle converts back */
    CvHttpExchange *exchange;
} Call;

static void respond(CvHttpExchange *exchange, int status, const char *headers,
                    const json_t *message)
{
    g_autofree char *body = message ? cv_json_dump(message) : g_strdup("");
    g_autofree char *all_headers =
        g_strdup_printf("%s%sContent-Length: %zu\r\n", headers,
                        message ? "Content-Type: application/json\r\n" : "", strlen(body));

    cv_http_exchange_respond(exchange, status, all_headers);
    cv_http_exchange_write(exchange, body);
    cv_http_exchange_end(exchange);
}

static void refuse(CvHttpExchange *exchange, int status, const char *headers, const char *reason)
{
    g_autoptr(json_t) refusal = cv_jsonrpc_error(NULL, CV_JSONRPC_INVALID_REQUEST, reason);

    respond(exchange, status, headers, refusal);
}

/* A foreign web page shows in Origin or, if its name was rebound to loopback, in Host. */
static bool is_local(const CvHttpExchange *exchange)
{
    const char *origin = cv_http_exchange_header(exchange, "origin");
    g_autofree char *target =
        g_strconcat("http://", cv_http_exchange_header(exchange, "host"), NULL);

    return cv_loopback_has_url(target) && (!origin || cv_loopback_has_url(origin));
}

/* Digests are compared, so that the timing reveals nothing about the token. */
static bool has_token(const CvHttpExchange *exchange, const char *token)
{
    static const char scheme[] = "Bearer ";
    const char *header = cv_http_exchange_header(exchange, "authorization");

    if (!header || g_ascii_strncasecmp(header, scheme, strlen(scheme)) != 0)
        return false;

    g_autofree char *given =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, header + strlen(scheme), -1);
    g_autofree char *wanted = g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);

    return strcmp(given, wanted) == 0;
}

static void on_head(CvHttpExchange *exchange, void *user)
{
    static const char *const paths[] = {CV_MCP_HTTP_PATH, "/", NULL};
    static const char *const methods[] = {"POST", "DELETE", NULL};
    const CvMcpHttp *http = user;

    if (!is_local(exchange))
        refuse(exchange, HTTP_STATUS_FORBIDDEN, "", "Origin and Host must name this machine");
    else if (!g_strv_contains(paths, cv_http_exchange_path(exchange)))
        refuse(exchange, HTTP_STATUS_NOT_FOUND, "", "the endpoint is " CV_MCP_HTTP_PATH);
    else if (!has_token(exchange, http->token))
        refuse(exchange, HTTP_STATUS_UNAUTHORIZED, "WWW-Authenticate: Bearer\r\n",
               "send the server's token as 'Authorization: Bearer TOKEN'");
    else if (!g_strv_contains(methods, cv_http_exchange_method(exchange)))
        refuse(exchange, HTTP_STATUS_METHOD_NOT_ALLOWED, "Allow: POST, DELETE\r\n",
               "send each message in a POST");
}

static void send_event(CvHttpExchange *exchange, const json_t *message)
{
    g_autofree char *data = cv_json_dump(message);
    g_autofree char *event = g_strconcat("event: message\ndata: ", data, "\n\n", NULL);

    cv_http_exchange_write(exchange, event);
}

static void on_progress(CvMcpChannel *channel, const json_t *message)
{
    CvHttpExchange *exchange = ((Call *)channel)->exchange;

    if (cv_http_exchange_is_full(exchange))
        return;
    if (message)
        send_event(exchange, message);
    else
        cv_http_exchange_write(exchange, ": working\n\n");
}

static void on_end(CvMcpChannel *channel, const json_t *message)
{
    CvHttpExchange *exchange = ((Call *)channel)->exchange;

    if (message)
        send_event(exchange, message);
    cv_http_exchange_end(exchange);
}

/* Returns the name of a header that should repeat a part of a modern request and does not. */
static const char *find_mismatch(const CvHttpExchange *exchange, const CvMcpRequest *request)
{
    const char *tool = cv_json_get_text(request->parameters, "name");

    if (!cv_mcp_header_says(cv_http_exchange_header(exchange, "mcp-protocol-version"),
                            request->version))
        return "MCP-Protocol-Version";
    if (!cv_mcp_header_says(cv_http_exchange_header(exchange, "mcp-method"), request->method))
        return "Mcp-Method";
    if (tool && !cv_mcp_header_says(cv_http_exchange_header(exchange, "mcp-name"), tool))
        return "Mcp-Name";
    return NULL;
}

/* Each of these three returns an owned refusal, or NULL. */
static json_t *check_modern_headers(const CvHttpExchange *exchange, const CvMcpRequest *request)
{
    const char *header = find_mismatch(exchange, request);

    if (!header)
        return cv_mcp_request_check_version(request);

    g_autofree char *reason =
        g_strdup_printf("the header %s must say what the message does", header);

    return cv_jsonrpc_error(request->id, CV_MCP_HEADER_MISMATCH, reason);
}

static json_t *check_legacy_headers(const CvHttpExchange *exchange, const CvMcpRequest *request)
{
    const char *version = cv_http_exchange_header(exchange, "mcp-protocol-version");

    if (!version || cv_mcp_is_legacy(version))
        return NULL;
    /* The header names a modern version, so tell the client what its `_meta` lacks. */
    if (cv_mcp_is_modern(version))
        return cv_mcp_request_check_version(request);
    return cv_mcp_request_refuse_version(request, version);
}

static json_t *check_headers(const CvHttpExchange *exchange, const CvMcpRequest *request)
{
    if (!cv_mcp_request_wants_reply(request))
        return NULL;
    return request->version ? check_modern_headers(exchange, request)
                            : check_legacy_headers(exchange, request);
}

/* A legacy client takes 404 to mean that its session is gone. */
static int status_of(const CvMcpRequest *request, const json_t *reply)
{
    int64_t code = cv_jsonrpc_error_code(reply);

    return request->version && code == CV_JSONRPC_METHOD_NOT_FOUND ? HTTP_STATUS_NOT_FOUND
                                                                   : HTTP_STATUS_OK;
}

/* The session ID only tells one legacy client's request IDs from another's, so it is not stored. */
static char *make_session_header(const CvMcpRequest *request)
{
    if (request->version || strcmp(request->method, CV_MCP_INITIALIZE) != 0)
        return g_strdup("");

    g_autofree char *id = g_uuid_string_random();

    return g_strdup_printf("Mcp-Session-Id: %s\r\n", id);
}

static void take_request(const CvMcpHttp *http, Call *call, const CvMcpRequest *request)
{
    g_autoptr(json_t) reply = cv_mcp_service_take(http->service, request, &call->channel);
    g_autofree char *headers = reply ? make_session_header(request) : NULL;

    if (reply)
        respond(call->exchange, status_of(request, reply), headers, reply);
    else if (cv_mcp_request_wants_reply(request))
        cv_http_exchange_respond(call->exchange, HTTP_STATUS_OK,
                                 "Content-Type: text/event-stream\r\n");
    else
        respond(call->exchange, HTTP_STATUS_ACCEPTED, "", NULL);
}

static void take_post(const CvMcpHttp *http, Call *call, const GString *body)
{
    g_auto(CvMcpRequest) request = {0};
    g_autoptr(json_t) refusal = cv_mcp_request_parse(&request, body->str, body->len);

    if (!refusal)
        refusal = check_headers(call->exchange, &request);
    if (refusal)
        respond(call->exchange, HTTP_STATUS_BAD_REQUEST, "", refusal);
    else
        take_request(http, call, &request);
}

static void on_body(CvHttpExchange *exchange, const GString *body, void *user)
{
    const CvMcpHttp *http = user;
    Call *call = g_new(Call, 1);

    *call = (Call){.channel = {.on_progress = on_progress,
                               .on_end = on_end,
                               .client = cv_http_exchange_header(exchange, "mcp-session-id")},
                   .exchange = exchange};
    g_hash_table_insert(http->calls, exchange, call);
    if (strcmp(cv_http_exchange_method(exchange), "POST") == 0) {
        take_post(http, call, body);
    } else {
        /* This is a DELETE, with which a legacy client ends its session. */
        cv_mcp_service_cancel_client(http->service, &call->channel);
        respond(exchange, HTTP_STATUS_OK, "", NULL);
    }
}

/* No stream can be resumed, so in either revision a call whose client has hung up is cancelled. */
static void on_close(CvHttpExchange *exchange, void *user)
{
    const CvMcpHttp *http = user;
    const Call *call = g_hash_table_lookup(http->calls, exchange);

    if (call)
        cv_mcp_service_drop(http->service, &call->channel);
    g_hash_table_remove(http->calls, exchange);
}

CvMcpHttp *cv_mcp_http_new(uv_loop_t *loop, CvMcpService *service, int listener, const char *token)
{
    static const CvHttpServerHandler handler = {on_head, on_body, on_close,
                                                CV_MCP_MAX_MESSAGE_BYTES};
    CvMcpHttp *http = g_new(CvMcpHttp, 1);

    *http = (CvMcpHttp){.service = service,
                        .token = token,
                        .server = cv_http_server_new(loop, listener, &handler, http),
                        .calls = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return http;
}

void cv_mcp_http_free(CvMcpHttp *http)
{
    cv_http_server_free(http->server);
    g_hash_table_unref(http->calls);
    g_free(http);
}
