#include "model/window_probe.h"

#include "base/error.h"
#include "model/debug_log.h"
#include "model/window_query.h"

enum {
    TIMEOUT_MS = 5000,
    MAX_ANSWER_BYTES = 4 * 1024 * 1024,
};

struct CvWindowProbe {
    CvModel *model;
    GQueue waiters; /* only the first one asks */
    bool is_only_about_tools;
    bool is_done;
    CvFindings findings;
};

/* One request's wait for the probe. If the querying waiter is cancelled, the next takes over. */
typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvWindowProbe *probe;
    GList link;
    const CvModelClient *client;
    CvSoon step;
    CvWindowQuery *query;
    CvOp *transfer;
    CvLoggedRequest *logged;
    CvTimer *deadline;
    GString *answer;
    bool is_cancelled;
    bool is_too_early; /* the server is down, or lacks the model */
    CvDoneFn done;
    void *user;
} Waiter;

CvWindowProbe *cv_window_probe_new(CvModel *model)
{
    if (!cv_window_query_is_needed(model) && !cv_window_query_may_be_llama_cpp(model))
        return NULL;

    CvWindowProbe *probe = g_new(CvWindowProbe, 1);

    *probe =
        (CvWindowProbe){.model = model, .is_only_about_tools = !cv_window_query_is_needed(model)};
    return probe;
}

bool cv_window_probe_is_needed(const CvWindowProbe *probe, bool has_tools)
{
    return probe && (has_tools || !probe->is_only_about_tools);
}

void cv_window_probe_ask_only_about_tools(CvWindowProbe *probe)
{
    probe->is_only_about_tools = true;
}

static void give_up(void *user)
{
    Waiter *waiter = user;

    waiter->transfer->cancel(waiter->transfer);
}

static void on_body(const char *bytes, size_t length, void *user)
{
    Waiter *waiter = user;

    cv_debug_log_body(waiter->logged, cv_transfer_of(waiter->transfer), bytes, length);
    g_string_append_len(waiter->answer, bytes, (gssize)length);
    if (waiter->answer->len > MAX_ANSWER_BYTES)
        give_up(waiter);
}

static void on_answer(CvTransfer *transfer, const GError *error, void *user)
{
    Waiter *waiter = user;
    int status = cv_transfer_status(transfer);
    bool is_server_down = error && status == 0 && cv_error_code_of(error) != CV_ERROR_CANCELLED;

    waiter->transfer = NULL;
    cv_debug_log_end(g_steal_pointer(&waiter->logged), transfer, error);
    cv_window_query_answer(waiter->query, status, waiter->answer->str, waiter->answer->len);
    waiter->is_too_early = is_server_down || cv_window_query_lacks_model(waiter->query);
    g_clear_pointer(&waiter->deadline, cv_timer_free);
    g_string_free(g_steal_pointer(&waiter->answer), TRUE);
    cv_soon_schedule(&waiter->step);
}

/* Returns false if there is nothing more to ask. */
static bool ask(Waiter *waiter)
{
    static const CvHttpHandler handler = {on_body, on_answer};
    const CvModel *model = waiter->probe->model;
    CvProbeRequest next = {0};

    if (!waiter->query)
        waiter->query = cv_window_query_new(model, waiter->probe->is_only_about_tools);
    if (!cv_window_query_next(waiter->query, &next))
        return false;

    g_autofree char *url = next.url;
    uint64_t longest_ms = waiter->client->idle_timeout_ms;
    CvHttpRequest request = {.url = url,
                             .headers = (const char *const *)model->endpoint.headers->pdata,
                             .body = next.body};

    waiter->logged =
        cv_debug_log_request(&request, "a question about the server", waiter->client->secrets);
    waiter->answer = g_string_new(NULL);
    waiter->deadline = cv_timer_new(waiter->client->loop, give_up, waiter);
    cv_timer_start(waiter->deadline, next.is_slow ? longest_ms : MIN(longest_ms, TIMEOUT_MS));
    waiter->transfer = cv_http_start(waiter->client->http, request, &handler, waiter);
    return true;
}

static void conclude(Waiter *waiter)
{
    CvWindowProbe *probe = waiter->probe;

    probe->is_done = true;
    g_free(probe->findings.warning);
    probe->findings = cv_window_query_conclude(waiter->query);
    probe->model->context_tokens = probe->findings.context_tokens;
}

static void leave(Waiter *waiter)
{
    GQueue *waiters = &waiter->probe->waiters;
    g_autoptr(GError) error = waiter->is_cancelled ? cv_error_new_cancelled() : NULL;
    bool was_first = waiters->head == &waiter->link;

    g_queue_unlink(waiters, &waiter->link);
    if (was_first && waiters->head)
        cv_soon_schedule(&((Waiter *)waiters->head->data)->step);
    waiter->done(error, waiter->user);
    cv_window_query_free(waiter->query);
    g_free(waiter);
}

/* If the server is not ready, nothing is concluded, and the next request probes it again. */
static void advance(void *user)
{
    Waiter *waiter = user;

    /* Waiters that were woken before the probe restarted may query the server concurrently. */
    if (waiter->transfer)
        return;
    if (!waiter->is_cancelled && !waiter->is_too_early && !waiter->probe->is_done) {
        if (ask(waiter))
            return;
        conclude(waiter);
    }
    leave(waiter);
}

static void cancel(CvOp *op)
{
    Waiter *waiter = (Waiter *)op;

    waiter->is_cancelled = true;
    if (waiter->transfer)
        give_up(waiter);
    else
        cv_soon_schedule(&waiter->step);
}

CvOp *cv_window_probe_await(CvWindowProbe *probe, const CvModelClient *client, CvDoneFn done,
                            void *user)
{
    Waiter *waiter = g_new(Waiter, 1);

    *waiter = (Waiter){.op.cancel = cancel,
                       .probe = probe,
                       .link.data = waiter,
                       .client = client,
                       .done = done,
                       .user = user};
    cv_soon_init(&waiter->step, client->loop, advance, waiter);
    g_queue_push_tail_link(&probe->waiters, &waiter->link);
    if (probe->is_done || probe->waiters.length == 1)
        cv_soon_schedule(&waiter->step);
    return &waiter->op;
}

char *cv_window_probe_take_warning(CvWindowProbe *probe)
{
    return g_steal_pointer(&probe->findings.warning);
}

bool cv_window_probe_take_tool_refusal(CvWindowProbe *probe)
{
    if (!probe->findings.drops_tools)
        return false;
    probe->findings.drops_tools = false;
    probe->is_done = false;
    return true;
}

int64_t cv_window_probe_cut_at_tokens(const CvWindowProbe *probe)
{
    return probe ? probe->findings.cut_at_tokens : 0;
}

void cv_window_probe_free(CvWindowProbe *probe)
{
    if (!probe)
        return;
    g_free(probe->findings.warning);
    g_free(probe);
}
