#include "model/window_probe.h"

#include "base/error.h"
#include "model/debug_log.h"
#include "model/window_query.h"

enum {
    PATIENCE_MS = 5000,
    MAX_ANSWER_BYTES = 4 * 1024 * 1024,
};

struct CvWindowProbe {
    CvModel *model;
    GQueue visits; /* only the first one asks */
    bool is_only_about_tools;
    bool is_done;
    CvFindings findings;
};

/* One request's wait for the probe. If the waiter that queries is cancelled, the next starts
 * over. */
typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvWindowProbe *survey;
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
} Visit;

CvWindowProbe *cv_window_probe_new(CvModel *model)
{
    if (!cv_window_query_is_needed(model) && !cv_window_query_may_be_llama_cpp(model))
        return NULL;

    CvWindowProbe *survey = g_new(CvWindowProbe, 1);

    *survey =
        (CvWindowProbe){.model = model, .is_only_about_tools = !cv_window_query_is_needed(model)};
    return survey;
}

bool cv_window_probe_is_needed(const CvWindowProbe *survey, bool has_tools)
{
    return survey && (has_tools || !survey->is_only_about_tools);
}

void cv_window_probe_ask_only_about_tools(CvWindowProbe *survey)
{
    survey->is_only_about_tools = true;
}

static void give_up(void *user)
{
    Visit *visit = user;

    visit->transfer->cancel(visit->transfer);
}

static void on_body(const char *bytes, size_t length, void *user)
{
    Visit *visit = user;

    cv_debug_log_body(visit->logged, cv_transfer_of(visit->transfer), bytes, length);
    g_string_append_len(visit->answer, bytes, (gssize)length);
    if (visit->answer->len > MAX_ANSWER_BYTES)
        give_up(visit);
}

static void on_answer(CvTransfer *transfer, const GError *error, void *user)
{
    Visit *visit = user;
    int status = cv_transfer_status(transfer);
    bool is_server_down = error && status == 0 && cv_error_code_of(error) != CV_ERROR_CANCELLED;

    visit->transfer = NULL;
    cv_debug_log_end(g_steal_pointer(&visit->logged), transfer, error);
    cv_window_query_answer(visit->query, status, visit->answer->str, visit->answer->len);
    visit->is_too_early = is_server_down || cv_window_query_lacks_model(visit->query);
    g_clear_pointer(&visit->deadline, cv_timer_free);
    g_string_free(g_steal_pointer(&visit->answer), TRUE);
    cv_soon_schedule(&visit->step);
}

/* Returns false if there is nothing more to ask. */
static bool ask(Visit *visit)
{
    static const CvHttpHandler handler = {on_body, on_answer};
    const CvModel *model = visit->survey->model;
    CvQuestion question = {0};

    if (!visit->query)
        visit->query = cv_window_query_new(model, visit->survey->is_only_about_tools);
    if (!cv_window_query_next(visit->query, &question))
        return false;

    g_autofree char *url = question.url;
    uint64_t longest_ms = visit->client->idle_timeout_ms;
    CvHttpRequest request = {.url = url,
                             .headers = (const char *const *)model->endpoint.headers->pdata,
                             .body = question.body};

    visit->logged =
        cv_debug_log_request(&request, "a question about the server", visit->client->secrets);
    visit->answer = g_string_new(NULL);
    visit->deadline = cv_timer_new(visit->client->loop, give_up, visit);
    cv_timer_start(visit->deadline, question.is_slow ? longest_ms : MIN(longest_ms, PATIENCE_MS));
    visit->transfer = cv_http_start(visit->client->http, request, &handler, visit);
    return true;
}

static void conclude(Visit *visit)
{
    CvWindowProbe *survey = visit->survey;

    survey->is_done = true;
    g_free(survey->findings.warning);
    survey->findings = cv_window_query_conclude(visit->query);
    survey->model->context_tokens = survey->findings.context_tokens;
}

static void leave(Visit *visit)
{
    GQueue *visits = &visit->survey->visits;
    g_autoptr(GError) error = visit->is_cancelled ? cv_error_new_cancelled() : NULL;
    bool was_first = visits->head == &visit->link;

    g_queue_unlink(visits, &visit->link);
    if (was_first && visits->head)
        cv_soon_schedule(&((Visit *)visits->head->data)->step);
    visit->done(error, visit->user);
    cv_window_query_free(visit->query);
    g_free(visit);
}

/* If the server is not ready, nothing is concluded, and the next request probes it again. */
static void advance(void *user)
{
    Visit *visit = user;

    /* Waiters that were woken before the probe restarted may query the server concurrently. */
    if (visit->transfer)
        return;
    if (!visit->is_cancelled && !visit->is_too_early && !visit->survey->is_done) {
        if (ask(visit))
            return;
        conclude(visit);
    }
    leave(visit);
}

static void cancel(CvOp *op)
{
    Visit *visit = (Visit *)op;

    visit->is_cancelled = true;
    if (visit->transfer)
        give_up(visit);
    else
        cv_soon_schedule(&visit->step);
}

CvOp *cv_window_probe_await(CvWindowProbe *survey, const CvModelClient *client, CvDoneFn done,
                            void *user)
{
    Visit *visit = g_new(Visit, 1);

    *visit = (Visit){.op.cancel = cancel,
                     .survey = survey,
                     .link.data = visit,
                     .client = client,
                     .done = done,
                     .user = user};
    cv_soon_init(&visit->step, client->loop, advance, visit);
    g_queue_push_tail_link(&survey->visits, &visit->link);
    if (survey->is_done || survey->visits.length == 1)
        cv_soon_schedule(&visit->step);
    return &visit->op;
}

char *cv_window_probe_take_warning(CvWindowProbe *survey)
{
    return g_steal_pointer(&survey->findings.warning);
}

bool cv_window_probe_take_tool_refusal(CvWindowProbe *survey)
{
    if (!survey->findings.drops_tools)
        return false;
    survey->findings.drops_tools = false;
    survey->is_done = false;
    return true;
}

int64_t cv_window_probe_cut_at_tokens(const CvWindowProbe *survey)
{
    return survey ? survey->findings.cut_at_tokens : 0;
}

void cv_window_probe_free(CvWindowProbe *survey)
{
    if (!survey)
        return;
    g_free(survey->findings.warning);
    g_free(survey);
}
