#include "io/http.h"

#include <curl/curl.h>
#include <sys/epoll.h>

#include "base/error.h"
#include "base/text.h"
#include "io/address.h"
#include "io/poller.h"

enum {
    /* The work of one multi handle grows with the square of its transfers. */
    TRANSFERS_PER_SHARD = 100,
    RECEIVE_BUFFER_BYTES = 8 * 1024,
    CONNECT_TIMEOUT_MS = 30000,
};

struct CvHttp {
    uv_loop_t *loop;
    CvPoller *poller;
    GPtrArray *shards;
};

typedef struct {
    CvHttp *http;
    CURLM *multi;
    CvTimer *timer;
    int transfers;
    bool is_public_only; /* so that no guarded request reuses an unchecked connection */
} Shard;

struct CvTransfer {
    CvOp op; /* first, so the handle converts back */
    Shard *shard;
    CURL *easy;
    struct curl_slist *headers;
    char *body;
    CURLcode result;
    bool cancelled;
    bool met_private_address;
    CvSoon join; /* libcurl forbids adding or removing a transfer from inside its callbacks */
    CvSoon finish;
    const CvHttpHandler *handler;
    void *user;
    char detail[CURL_ERROR_SIZE];
};

static bool is_proxy_set(void)
{
    static const char *const names[] = {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy",
                                        "ALL_PROXY"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (!cv_text_is_blank(g_getenv(names[i])))
            return true;
    }
    return false;
}

static GError *describe_failure(const CvTransfer *transfer)
{
    if (transfer->cancelled)
        return cv_error_new_cancelled();
    if (transfer->result == CURLE_OK)
        return NULL;
    if (transfer->met_private_address && transfer->result == CURLE_COULDNT_CONNECT)
        return g_error_new_literal(CV_ERROR, CV_ERROR_FAILED,
                                   "the host has a private address, which is refused unless the "
                                   "toolset has 'allow_private_ips: true'");

    const char *cause =
        transfer->detail[0] ? transfer->detail : curl_easy_strerror(transfer->result);

    if (transfer->shard->is_public_only && is_proxy_set())
        return g_error_new(
            CV_ERROR, CV_ERROR_FAILED,
            "%s; the proxy is used only if the toolset has 'allow_private_ips: true'", cause);
    return g_error_new_literal(CV_ERROR, CV_ERROR_FAILED, cause);
}

static void finish(void *user)
{
    g_autofree CvTransfer *transfer = user;
    g_autoptr(GError) error = describe_failure(transfer);

    cv_soon_cancel(&transfer->join);
    curl_multi_remove_handle(transfer->shard->multi, transfer->easy);
    transfer->shard->transfers--;
    transfer->handler->done(transfer, error, transfer->user);
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->headers);
    g_free(transfer->body);
}

static void join(void *user)
{
    CvTransfer *transfer = user;
    CURLMcode code = curl_multi_add_handle(transfer->shard->multi, transfer->easy);

    if (code == CURLM_RECURSIVE_API_CALL) {
        cv_soon_schedule(&transfer->join);
    } else if (code != CURLM_OK) {
        transfer->result = CURLE_FAILED_INIT;
        cv_soon_schedule(&transfer->finish);
    }
}

static void cancel(CvOp *op)
{
    CvTransfer *transfer = (CvTransfer *)op;

    transfer->cancelled = true;
    cv_soon_schedule(&transfer->finish);
}

static size_t on_body(char *bytes, size_t size, size_t count, void *user)
{
    CvTransfer *transfer = user;

    if (!transfer->cancelled)
        transfer->handler->on_body(bytes, size * count, transfer->user);
    return size * count;
}

static void drive(Shard *shard, curl_socket_t socket, int flags)
{
    int unused = 0;

    curl_multi_socket_action(shard->multi, socket, flags, &unused);
    for (const CURLMsg *message; (message = curl_multi_info_read(shard->multi, &unused));) {
        char *owner = NULL;

        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);

        CvTransfer *transfer = (void *)owner;

        transfer->result = message->data.result;
        cv_soon_schedule(&transfer->finish);
    }
}

static void on_socket_ready(int socket, uint32_t events, void *shard)
{
    int readable = events & (EPOLLIN | EPOLLHUP | EPOLLERR) ? CURL_CSELECT_IN : 0;
    int writable = events & EPOLLOUT ? CURL_CSELECT_OUT : 0;

    drive(shard, socket, readable | writable);
}

static void on_timeout(void *shard)
{
    drive(shard, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(CURL *easy G_GNUC_UNUSED, curl_socket_t socket, int what, void *user,
                        void *assigned G_GNUC_UNUSED)
{
    Shard *shard = user;
    uint32_t readable = what & CURL_POLL_IN ? EPOLLIN : 0;
    uint32_t writable = what & CURL_POLL_OUT ? EPOLLOUT : 0;

    if (what == CURL_POLL_REMOVE)
        cv_poller_forget(shard->http->poller, socket);
    else
        cv_poller_watch(shard->http->poller, socket, readable | writable, shard);
    return 0;
}

static int set_timer(CURLM *multi G_GNUC_UNUSED, long timeout_ms, void *user)
{
    Shard *shard = user;

    if (timeout_ms < 0)
        cv_timer_stop(shard->timer);
    else
        cv_timer_start(shard->timer, (uint64_t)timeout_ms);
    return 0;
}

static Shard *shard_new(CvHttp *http, bool is_public_only)
{
    Shard *shard = g_new(Shard, 1);

    *shard = (Shard){.http = http,
                     .is_public_only = is_public_only,
                     .multi = curl_multi_init(),
                     .timer = cv_timer_new(http->loop, on_timeout, shard)};
    curl_multi_setopt(shard->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(shard->multi, CURLMOPT_SOCKETDATA, shard);
    curl_multi_setopt(shard->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(shard->multi, CURLMOPT_TIMERDATA, shard);
    /* By default the pool shrinks with the transfers, and closes connections between turns. */
    curl_multi_setopt(shard->multi, CURLMOPT_MAXCONNECTS, (long)TRANSFERS_PER_SHARD);
    return shard;
}

static void shard_free(void *data)
{
    Shard *shard = data;

    curl_multi_cleanup(shard->multi);
    cv_timer_free(shard->timer);
    g_free(shard);
}

static Shard *shard_with_room(CvHttp *http, bool is_public_only)
{
    for (guint i = 0; i < http->shards->len; i++) {
        Shard *shard = http->shards->pdata[i];

        if (shard->transfers < TRANSFERS_PER_SHARD && shard->is_public_only == is_public_only)
            return shard;
    }

    Shard *shard = shard_new(http, is_public_only);

    g_ptr_array_add(http->shards, shard);
    return shard;
}

/* Judges the very address that is dialled, so DNS cannot give another after the check. */
static curl_socket_t open_if_public(void *user, curlsocktype purpose G_GNUC_UNUSED,
                                    struct curl_sockaddr *peer)
{
    CvTransfer *transfer = user;
    struct in6_addr address;

    if (cv_address_from_socket(&peer->addr, &address) && cv_address_is_public(&address))
        return socket(peer->family, peer->socktype | SOCK_CLOEXEC, peer->protocol);
    transfer->met_private_address = true;
    return CURL_SOCKET_BAD;
}

static void set_options(CvTransfer *transfer, const CvHttpRequest *request)
{
    CURL *easy = transfer->easy;
    const char *url = request->url;

    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "covey/" CV_VERSION);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    if (transfer->body)
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, transfer->body);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->detail);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    /* Saves three sigaction calls a read; covey ignores SIGPIPE itself. */
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise cancelling during a DNS lookup blocks until the lookup ends. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    /* Debian's default directory turns off the cache of the CA bundle. */
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    /* Waits to learn whether a connection being opened can carry this request too. */
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, (long)g_str_has_prefix(url, "https:"));
    if (request->accepts_compression)
        curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    if (request->is_public_only) {
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
        curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_if_public);
        curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
    }
}

CvOp *cv_http_start(CvHttp *http, CvHttpRequest request, const CvHttpHandler *handler, void *user)
{
    CvTransfer *transfer = g_new(CvTransfer, 1);

    *transfer = (CvTransfer){.op.cancel = cancel,
                             .shard = shard_with_room(http, request.is_public_only),
                             .easy = curl_easy_init(),
                             /* Without this, a large body waits a second for "100 Continue". */
                             .headers = curl_slist_append(NULL, "Expect:"),
                             .body = request.body,
                             .handler = handler,
                             .user = user};
    cv_soon_init(&transfer->join, http->loop, join, transfer);
    cv_soon_init(&transfer->finish, http->loop, finish, transfer);
    for (const char *const *header = request.headers; *header; header++)
        transfer->headers = curl_slist_append(transfer->headers, *header);
    set_options(transfer, &request);
    transfer->shard->transfers++;
    join(transfer);
    return &transfer->op;
}

CvTransfer *cv_transfer_of(CvOp *op)
{
    return (CvTransfer *)op;
}

int cv_transfer_status(CvTransfer *transfer)
{
    long status = 0;

    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

const char *cv_transfer_header(CvTransfer *transfer, const char *name)
{
    struct curl_header *header = NULL;

    if (curl_easy_header(transfer->easy, name, 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
        return NULL;
    return header->value;
}

bool cv_transfer_is_hopeless(const CvTransfer *transfer)
{
    return transfer->result == CURLE_URL_MALFORMAT ||
           transfer->result == CURLE_UNSUPPORTED_PROTOCOL ||
           transfer->result == CURLE_PEER_FAILED_VERIFICATION ||
           transfer->result == CURLE_SSL_CACERT_BADFILE;
}

CvHttp *cv_http_new(uv_loop_t *loop)
{
    CvHttp *http = g_new(CvHttp, 1);

    curl_global_init(CURL_GLOBAL_DEFAULT);
    *http = (CvHttp){.loop = loop,
                     .poller = cv_poller_new(loop, on_socket_ready),
                     .shards = g_ptr_array_new_with_free_func(shard_free)};
    return http;
}

void cv_http_free(CvHttp *http)
{
    g_ptr_array_unref(http->shards);
    cv_poller_free(http->poller);
    g_free(http);
    curl_global_cleanup();
}
