/* The least that libcurl can do for the fan-out workload: bench-floor WORKERS URL
 *
 * It makes each worker's two requests and throws the replies away. It has no lead, and shares no
 * code with covey. What is not freed lasts until the process exits. */
#include <curl/curl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <uv.h>

#define REQUEST(history)                                                                           \
    "{\"model\":\"worker\",\"stream\":true,\"tools\":[{\"type\":\"function\",\"function\":"        \
    "{\"name\":\"think\",\"parameters\":{\"type\":\"object\"}}}],\"messages\":["                   \
    "{\"role\":\"user\",\"content\":\"task\"}" history "]}"

static const char first_request[] = REQUEST("");
static const char second_request[] =
    REQUEST(",{\"role\":\"assistant\",\"tool_calls\":[{\"id\":\"c\",\"type\":\"function\","
            "\"function\":{\"name\":\"think\",\"arguments\":\"{}\"}}]},"
            "{\"role\":\"tool\",\"tool_call_id\":\"c\",\"content\":\"ok\"}");

enum {
    TRANSFERS_PER_SHARD = 100,
    RECEIVE_BUFFER_BYTES = 4096,
};

typedef struct {
    uv_timer_t timer; /* first, so the handle converts back */
    CURLM *multi;
} Shard;

typedef struct {
    uv_poll_t poll; /* first, so the handle converts back */
    curl_socket_t socket;
    Shard *shard;
} Watch;

static long finished;

static void *allocate(size_t size)
{
    void *memory = calloc(1, size);

    if (!memory)
        abort();
    return memory;
}

static size_t discard(const char *bytes, size_t size, size_t count, void *user)
{
    (void)bytes;
    (void)user;
    return size * count;
}

static void take_next_step(const Shard *shard, CURL *easy, CURLcode result)
{
    char *request = NULL;

    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &request);
    curl_multi_remove_handle(shard->multi, easy);
    if (result == CURLE_OK && request == first_request) {
        curl_easy_setopt(easy, CURLOPT_PRIVATE, second_request);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, second_request);
        curl_multi_add_handle(shard->multi, easy);
        return;
    }
    finished += result == CURLE_OK;
    curl_easy_cleanup(easy);
}

static void drive(const Shard *shard, curl_socket_t socket, int flags)
{
    int unused = 0;

    curl_multi_socket_action(shard->multi, socket, flags, &unused);
    for (const CURLMsg *message; (message = curl_multi_info_read(shard->multi, &unused));)
        take_next_step(shard, message->easy_handle, message->data.result);
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    const Watch *watch = (Watch *)poll;
    int readable = events & UV_READABLE ? CURL_CSELECT_IN : 0;
    int writable = events & UV_WRITABLE ? CURL_CSELECT_OUT : 0;

    drive(watch->shard, watch->socket, status < 0 ? CURL_CSELECT_ERR : readable | writable);
}

static void on_timeout(uv_timer_t *timer)
{
    drive((Shard *)timer, CURL_SOCKET_TIMEOUT, 0);
}

static void free_watch(uv_handle_t *poll)
{
    free(poll);
}

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *shard, void *assigned)
{
    Watch *watch = assigned;
    int readable = what & CURL_POLL_IN ? UV_READABLE : 0;
    int writable = what & CURL_POLL_OUT ? UV_WRITABLE : 0;

    (void)easy;
    if (what == CURL_POLL_REMOVE) {
        if (watch)
            uv_close((uv_handle_t *)watch, free_watch);
        return 0;
    }
    if (!watch) {
        watch = allocate(sizeof *watch);
        *watch = (Watch){.socket = socket, .shard = shard};
        uv_poll_init_socket(uv_default_loop(), &watch->poll, socket);
        curl_multi_assign(watch->shard->multi, socket, watch);
    }
    return uv_poll_start(&watch->poll, readable | writable, on_ready);
}

static int set_timer(CURLM *multi, long timeout_ms, void *timer)
{
    (void)multi;
    return timeout_ms < 0 ? uv_timer_stop(timer)
                          : uv_timer_start(timer, on_timeout, (uint64_t)timeout_ms, 0);
}

static Shard *new_shard(void)
{
    Shard *shard = allocate(sizeof *shard);

    shard->multi = curl_multi_init();
    uv_timer_init(uv_default_loop(), &shard->timer);
    curl_multi_setopt(shard->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(shard->multi, CURLMOPT_SOCKETDATA, shard);
    curl_multi_setopt(shard->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(shard->multi, CURLMOPT_TIMERDATA, shard);
    return shard;
}

static void start_worker(const Shard *shard, const char *url, struct curl_slist *headers)
{
    CURL *easy = curl_easy_init();

    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, first_request);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, first_request);
    curl_easy_setopt(easy, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_BYTES);
    curl_multi_add_handle(shard->multi, easy);
}

int main(int count, char **arguments)
{
    long workers = count == 3 ? strtol(arguments[1], NULL, 10) : 0;
    const Shard *shard = NULL;
    struct rlimit files;

    if (workers < 1) {
        fputs("usage: bench-floor WORKERS URL\n", stderr);
        return 2;
    }
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    signal(SIGPIPE, SIG_IGN);
    curl_global_init(CURL_GLOBAL_DEFAULT);

    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");

    for (long i = 0; i < workers; i++) {
        if (i % TRANSFERS_PER_SHARD == 0)
            shard = new_shard();
        start_worker(shard, arguments[2], headers);
    }
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    return finished != workers;
}
