#include "model/window_probe.h"

#include "base/error.h"
#include "model/debug_log.h"
#include "model/window_query.h"

enum {
    PATIENCE_MS = 5000,
    MAX_ANSWER_BYTES = 4 * 1024 * 1024,
};

struct CvSurvey {
    CvModel *model;
    GQueue visits; /* only the first one asks */
    bool is_only_about_tools;
    bool is_done;
    CvFindings findings;
};

/* One request's wait. If the one that asks is cancelled, the next starts again. */
typedef struct {
    CvOp op; /* first, so the handle converts back */
    CvSurvey *survey;
    GList link;
    const CvModelClient *client;
    CvSoon step;
    CvInquiry *inquiry;
    CvOp *transfer;
    CvLoggedRequest *logged;
    CvTimer *deadline;
    GString *answer;
    bool is_cancelled;
    bool is_too_early; /* the server is down, or lacks the model */
    CvDoneFn done;
    void *user;
} Visit;

CvSurvey *cv_survey_new(CvModel *model)
{
    if (!cv_inquiry_is_needed(model) && !cv_inquiry_may_be_llama_cpp(model))
        return NULL;

    CvSurvey *survey = g_new(CvSurvey, 1);

    *survey = (CvSurvey){.model = model, .is_only_about_tools = !cv_inquiry_is_needed(model)};
    return survey;
}

bool cv_survey_is_needed(const CvSurvey *survey, bool has_tools)
{
    return survey && (has_tools || !survey->is_only_about_tools);
}

void cv_survey_ask_only_about_tools(CvSurvey *survey)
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
    cv_inquiry_answer(visit->inquiry, status, visit->answer->str, visit->answer->len);
    visit->is_too_early = is_server_down || cv_inquiry_lacks_model(visit->inquiry);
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

    if (!visit->inquiry)
        visit->inquiry = cv_inquiry_new(model, visit->survey->is_only_about_tools);
    if (!cv_inquiry_next(visit->inquiry, &question))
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
    CvSurvey *survey = visit->survey;

    survey->is_done = true;
    g_free(survey->findings.warning);
    survey->findings = cv_inquiry_conclude(visit->inquiry);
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
    cv_inquiry_free(visit->inquiry);
    g_free(visit);
}

/* A visit that is too early concludes nothing, so the server is asked again for the next request.
 */
static void advance(void *user)
{
    Visit *visit = user;

    /* Visits that were let through before the survey began again may ask side by side. */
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

CvOp *cv_survey_await(CvSurvey *survey, const CvModelClient *client, CvDoneFn done, void *user)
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

char *cv_survey_take_warning(CvSurvey *survey)
{
    return g_steal_pointer(&survey->findings.warning);
}

bool cv_survey_take_tool_refusal(CvSurvey *survey)
{
    if (!survey->findings.drops_tools)
        return false;
    survey->findings.drops_tools = false;
    survey->is_done = false;
    return true;
}

int64_t cv_survey_cut_at_tokens(const CvSurvey *survey)
{
    return survey ? survey->findings.cut_at_tokens : 0;
}

void cv_survey_free(CvSurvey *survey)
{
    if (!survey)
        return;
    g_free(survey->findings.warning);
    g_free(survey);
}
