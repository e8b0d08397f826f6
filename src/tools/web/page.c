#include "tools/web/page.h"

#include <string.h>

#include "base/error.h"
#include "tools/web/conversion.h"
#include "tools/web/robots.h"

typedef struct {
    CvOp op; /* first, so the handle converts back */
    const CvToolContext *context;
    CvWebRequest request;
    const char *format;
    CvUrl *url;
    CvOp *step;
    bool is_cancelled;

    /* These hold the response while it is converted. */
    CvWebResponse response;
    char *final_url;
    char *content_type;

    CvWebDoneFn done;
    void *user;
} Page;

static void finish(Page *page, const CvWebResponse *response, const GError *error)
{
    g_autoptr(GError) cancellation = page->is_cancelled ? cv_error_new_cancelled() : NULL;

    if (cancellation)
        page->done(NULL, cancellation, page->user);
    else
        page->done(response, error, page->user);
    g_clear_pointer(&page->url, cv_url_free);
    g_free(page->final_url);
    g_free(page->content_type);
    g_free(page);
}

static void on_converted(const char *text, const GError *error, void *user)
{
    Page *page = user;

    page->response.text = text;
    finish(page, error ? NULL : &page->response, error);
}

static bool is_html(const CvWebResponse *response)
{
    return response && response->text &&
           (g_str_has_prefix(response->content_type, "text/html") ||
            g_str_has_prefix(response->content_type, "application/xhtml"));
}

static void on_response(const CvWebResponse *response, const GError *error, void *user)
{
    Page *page = user;

    if (page->is_cancelled || !is_html(response) || strcmp(page->format, "html") == 0) {
        finish(page, response, error);
        return;
    }
    page->response = *response;
    page->response.url = page->final_url = g_strdup(response->url);
    page->response.content_type = page->content_type = g_strdup(response->content_type);
    page->step = cv_conversion_start(page->context->loop, response->text, response->url,
                                     page->format, on_converted, page);
}

static void request_page(Page *page)
{
    page->step = cv_web_start(page->context, &page->request, on_response, page);
}

/* An error in fetching robots.txt is ignored: the request for the page reports it better. */
static void on_robots(const CvWebResponse *response, const GError *error G_GNUC_UNUSED, void *user)
{
    Page *page = user;
    g_autoptr(GError) refusal = NULL;

    if (response && response->status == 200 && response->text &&
        !cv_robots_allow(response->text, page->url->target))
        cv_fail(&refusal, "URL blocked by robots.txt");
    if (refusal || page->is_cancelled)
        finish(page, NULL, refusal);
    else
        request_page(page);
}

static void cancel(CvOp *op)
{
    Page *page = (Page *)op;

    page->is_cancelled = true;
    page->step->cancel(page->step);
}

CvOp *cv_page_start(const CvToolContext *context, const CvWebRequest *request, const char *format,
                    CvWebDoneFn done, void *user)
{
    Page *page = g_new(Page, 1);

    *page = (Page){.op.cancel = cancel,
                   .context = context,
                   .request = *request,
                   .format = format,
                   .url = cv_url_parse(request->url, NULL, NULL),
                   .done = done,
                   .user = user};
    if (!page->url) {
        /* The URL is invalid. The request fails on it too, and reports that from the loop. */
        request_page(page);
        return &page->op;
    }

    g_autofree char *robots_url = g_strconcat(page->url->origin, "/robots.txt", NULL);
    CvWebRequest robots = *request;

    robots.url = robots_url;
    robots.accept = NULL;
    page->step = cv_web_start(context, &robots, on_robots, page);
    return &page->op;
}
