#include "io/http.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "io/address.h"
#include "io/proxy.h"
#include "io/shards.h"
#include "os/os.h"

enum {
    RECEIVE_BUFFER_BYTES = 4 * 1024,
    MAX_PIECE_BYTES = 64 * 1024,
    CONNECT_TIMEOUT_MS = 30000,
    DESCRIPTOR_WAIT_MS = 100,
};

struct CvHttp {
    uv_loop_t *loop;
    CvShards *shards;
    CURLSH *shared;      /* addresses and TLS sessions */
    GHashTable *lookups; /* by origin: the transfer that is looking its host up */
    GQueue starved;      /* transfers that found no descriptor free */
    CvTimer *starved_retry;
    CvTransfer *receiver; /* whose bytes are in `received`, or NULL */
    GString *received;
};

typedef enum {
    START_FAILURE_NONE,
    START_FAILURE_PRIVATE_ADDRESS,
    START_FAILURE_NO_DESCRIPTOR,
    START_FAILURE_SAME_LOOKUP,
} StartFailure;

struct CvTransfer {
    CvOp op; /* first, so the handle converts back */
    CvHttp *http;
    CvShard *shard;
    CURL *easy;
    char *origin; /* its URL up to the path */
    struct curl_slist *headers;
    char *body;
    CURLcode result;
    StartFailure start_failure;
    bool cancelled;
    bool is_public_only;
    GQueue followers; /* transfers that wait for its lookup */
    GQueue *queue;    /* the queue that it waits in, or NULL */
    GList link;
    CvSoon join; /* libcurl forbids adding or removing a transfer from inside its callbacks */
    CvSoon finish;
    const CvHttpHandler *handler;
    void *user;
    char detail[CURL_ERROR_SIZE];
};

static GError *describe_failure(const CvTransfer *transfer)
{
    if (transfer->cancelled)
        return cv_error_new_cancelled();
    if (transfer->result == CURLE_OK)
        return NULL;
    if (transfer->start_failure == START_FAILURE_PRIVATE_ADDRESS &&
        transfer->result == CURLE_COULDNT_CONNECT)
        return g_error_new_literal(CV_ERROR, CV_ERROR_FAILED,
                                   "the host has a private address, which is refused unless the "
                                   "toolset has 'allow_private_ips: true'");

    const char *cause =
        transfer->detail[0] ? transfer->detail : curl_easy_strerror(transfer->result);

    if (transfer->is_public_only && cv_proxy_is_configured())
        return g_error_new(
            CV_ERROR, CV_ERROR_FAILED,
            "%s; the proxy is used only if the toolset has 'allow_private_ips: true'", cause);
    return g_error_new_literal(CV_ERROR, CV_ERROR_FAILED, cause);
}

static void wait_in(GQueue *queue, CvTransfer *transfer)
{
    transfer->queue = queue;
    g_queue_push_tail_link(queue, &transfer->link);
}

static CvTransfer *leave_queue(CvTransfer *transfer)
{
    if (transfer->queue)
        g_queue_unlink(g_steal_pointer(&transfer->queue), &transfer->link);
    return transfer;
}

static void retry_starved(void *user)
{
    CvHttp *http = user;

    while (http->starved.head)
        cv_soon_schedule(&leave_queue(http->starved.head->data)->join);
}

/* The waiting transfers find the address in the shared cache, or else fail in the same way. */
static void end_lookup(CvTransfer *transfer)
{
    bool has_failed = !transfer->cancelled && transfer->start_failure == START_FAILURE_NONE &&
                      (transfer->result == CURLE_COULDNT_RESOLVE_HOST ||
                       transfer->result == CURLE_COULDNT_RESOLVE_PROXY);

    if (g_hash_table_lookup(transfer->http->lookups, transfer->origin) == transfer)
        g_hash_table_remove(transfer->http->lookups, transfer->origin);
    while (transfer->followers.head) {
        CvTransfer *follower = leave_queue(transfer->followers.head->data);

        if (has_failed) {
            follower->start_failure = START_FAILURE_NONE;
            follower->result = transfer->result;
            g_strlcpy(follower->detail, transfer->detail, sizeof follower->detail);
        }
        cv_soon_schedule(&follower->finish);
    }
}

/* libcurl would start a thread for each transfer that misses its cache. */
static int before_lookup(void *resolver G_GNUC_UNUSED, void *reserved G_GNUC_UNUSED, void *user)
{
    CvTransfer *transfer = user;
    CvTransfer *leader = g_hash_table_lookup(transfer->http->lookups, transfer->origin);

    if (!leader || leader == transfer) {
        g_hash_table_insert(transfer->http->lookups, transfer->origin, transfer);
        return 0;
    }
    transfer->start_failure = START_FAILURE_SAME_LOOKUP;
    wait_in(&leader->followers, leave_queue(transfer));
    return 1;
}

/* After these failures nothing has been sent, so it is safe to start again. */
static bool should_start_again(const CvTransfer *transfer)
{
    return !transfer->cancelled && (transfer->start_failure == START_FAILURE_NO_DESCRIPTOR ||
                                    transfer->start_failure == START_FAILURE_SAME_LOOKUP);
}

static void start_again(CvTransfer *transfer)
{
    CvHttp *http = transfer->http;

    if (transfer->start_failure == START_FAILURE_NO_DESCRIPTOR) {
        if (http->starved.length == 0)
            cv_timer_start(http->starved_retry, DESCRIPTOR_WAIT_MS);
        wait_in(&http->starved, transfer);
    } else if (!transfer->queue) {
        cv_soon_schedule(&transfer->join);
    }
}

static void finish(void *user)
{
    CvTransfer *transfer = user;

    cv_soon_cancel(&transfer->join);
    curl_multi_remove_handle(cv_shard_multi(transfer->shard), transfer->easy);
    end_lookup(transfer);
    if (should_start_again(transfer)) {
        start_again(transfer);
        return;
    }

    g_autoptr(GError) error = describe_failure(transfer);

    leave_queue(transfer);
    cv_shard_leave(transfer->shard);
    transfer->handler->done(transfer, error, transfer->user);
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->headers);
    g_free(transfer->origin);
    g_free(transfer->body);
    g_free(transfer);
}

static void join(void *user)
{
    CvTransfer *transfer = user;
    CURLMcode code = curl_multi_add_handle(cv_shard_multi(transfer->shard), transfer->easy);

    transfer->start_failure = START_FAILURE_NONE;
    transfer->result = CURLE_OK;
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

static void hand_over(void *user)
{
    CvHttp *http = user;
    CvTransfer *transfer = g_steal_pointer(&http->receiver);

    if (transfer && !transfer->cancelled)
        transfer->handler->on_body(http->received->str, http->received->len, transfer->user);
    g_string_truncate(http->received, 0);
}

/* libcurl calls this once for each chunk, which is one delta. All chunks of one read are passed on
 * together, so that the work downstream is done once per read. */
static size_t on_body(char *bytes, size_t size, size_t count, void *user)
{
    CvTransfer *transfer = user;
    CvHttp *http = transfer->http;

    if (http->receiver != transfer || http->received->len >= MAX_PIECE_BYTES)
        hand_over(http);
    http->receiver = transfer;
    g_string_append_len(http->received, bytes, (gssize)(size * count));
    return size * count;
}

static void on_done(CURL *easy, CURLcode result)
{
    char *owner = NULL;

    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &owner);

    CvTransfer *transfer = (void *)owner;

    /* One address may have failed for lack of a descriptor while the next address connected. */
    if (transfer->start_failure == START_FAILURE_NO_DESCRIPTOR && result != CURLE_COULDNT_CONNECT)
        transfer->start_failure = START_FAILURE_NONE;
    transfer->result = result;
    cv_soon_schedule(&transfer->finish);
}

/* Checks the exact address being connected to, so DNS cannot give another after the check. */
static curl_socket_t open_socket(void *user, curlsocktype purpose G_GNUC_UNUSED,
                                 struct curl_sockaddr *peer)
{
    CvTransfer *transfer = user;
    struct in6_addr address;

    end_lookup(transfer);
    if (transfer->is_public_only &&
        !(cv_address_from_socket(&peer->addr, &address) && cv_address_is_public(&address))) {
        transfer->start_failure = START_FAILURE_PRIVATE_ADDRESS;
        return CURL_SOCKET_BAD;
    }

    int descriptor = cv_os_socket(peer->family, peer->socktype, peer->protocol, true);

    if (descriptor < 0 && (errno == EMFILE || errno == ENFILE))
        transfer->start_failure = START_FAILURE_NO_DESCRIPTOR;
    return descriptor;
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
    curl_easy_setopt(easy, CURLOPT_SHARE, transfer->http->shared);
    curl_easy_setopt(easy, CURLOPT_RESOLVER_START_FUNCTION, before_lookup);
    curl_easy_setopt(easy, CURLOPT_RESOLVER_START_DATA, transfer);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
    cv_proxy_set(easy, url, !request->is_public_only);
    /* Waits to learn whether a connection being opened can carry this request too. */
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, (long)g_str_has_prefix(url, "https:"));
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)request->has_side_effects);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)request->has_side_effects);
    if (request->accepts_compression)
        curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
}

static char *origin_of(const char *url)
{
    const char *slashes = strstr(url, "//");
    const char *host = slashes ? slashes + 2 : url;

    return g_strndup(url, (size_t)(host - url) + strcspn(host, "/?#"));
}

CvOp *cv_http_start(CvHttp *http, CvHttpRequest request, const CvHttpHandler *handler, void *user)
{
    CvTransfer *transfer = g_new(CvTransfer, 1);

    *transfer = (CvTransfer){.op.cancel = cancel,
                             .http = http,
                             /* No guarded request may reuse a connection that was not checked. */
                             .shard = cv_shards_enter(http->shards, request.is_public_only),
                             .is_public_only = request.is_public_only,
                             .origin = origin_of(request.url),
                             .link.data = transfer,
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

bool cv_transfer_was_sent(const CvTransfer *transfer)
{
    curl_off_t bytes = 0;

    curl_easy_getinfo(transfer->easy, CURLINFO_SIZE_UPLOAD_T, &bytes);
    return bytes > 0 && transfer->result != CURLE_COULDNT_CONNECT;
}

GStrv cv_transfer_headers(CvTransfer *transfer)
{
    GPtrArray *lines = g_ptr_array_new();
    struct curl_header *header = NULL;

    while ((header = curl_easy_nextheader(transfer->easy, CURLH_HEADER, -1, header)))
        g_ptr_array_add(lines, g_strconcat(header->name, ": ", header->value, NULL));
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, FALSE);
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
                     .shards = cv_shards_new(loop, (CvShardsHandler){hand_over, on_done}, http),
                     .shared = curl_share_init(),
                     .lookups = g_hash_table_new(g_str_hash, g_str_equal),
                     .starved_retry = cv_timer_new(loop, retry_starved, http),
                     .received = g_string_new(NULL)};
    curl_share_setopt(http->shared, CURLSHOPT_SHARE, CURL_LOCK_DATA_DNS);
    curl_share_setopt(http->shared, CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION);
    return http;
}

void cv_http_free(CvHttp *http)
{
    cv_shards_free(http->shards);
    curl_share_cleanup(http->shared);
    g_hash_table_unref(http->lookups);
    cv_timer_free(http->starved_retry);
    g_string_free(http->received, TRUE);
    g_free(http);
    curl_global_cleanup();
}
