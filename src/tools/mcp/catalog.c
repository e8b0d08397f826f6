#include "tools/mcp/catalog.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

enum {
    TIMEOUT_MS = 15 * 1000,
    MAX_CATALOG_BYTES = 32 * 1024 * 1024,
};

typedef struct {
    CvOp *transfer;
    CvTimer *deadline;
    GString *body;
    GError *error;
    CvMcpResultFn done;
    void *user;
} Fetch;

const char *cv_mcp_catalog_url(void)
{
    const char *chosen = g_getenv("COVEY_MCP_CATALOG");

    return cv_text_is_blank(chosen) ? "https://desktop.docker.com/mcp/catalog/v3/catalog.yaml"
                                    : chosen;
}

/* Docker publishes the same catalog as JSON beside the YAML. */
static char *json_url(void)
{
    const char *url = cv_mcp_catalog_url();

    if (!g_str_has_suffix(url, ".yaml"))
        return g_strdup(url);
    return g_strdup_printf("%.*s.json", (int)(strlen(url) - strlen(".yaml")), url);
}

static void abandon(Fetch *fetch, const char *reason)
{
    if (!fetch->error)
        cv_fail(&fetch->error, "%s", reason);
    fetch->transfer->cancel(fetch->transfer);
}

static void on_deadline(void *user)
{
    abandon(user, "it took too long");
}

static void on_body(const char *bytes, size_t length, void *user)
{
    Fetch *fetch = user;

    g_string_append_len(fetch->body, bytes, (gssize)length);
    if (fetch->body->len > MAX_CATALOG_BYTES)
        abandon(fetch, "it is too large");
}

static void check_response(CvTransfer *transfer, const json_t *registry, GError **error)
{
    if (cv_transfer_status(transfer) != 200)
        cv_fail(error, "HTTP %d", cv_transfer_status(transfer));
    else if (!json_is_object(registry))
        cv_fail(error, "it is not JSON with a 'registry'");
}

static void on_done(CvTransfer *transfer, const GError *error, void *user)
{
    g_autofree Fetch *fetch = user;
    g_autoptr(GString) body = fetch->body;
    g_autoptr(GError) problem = fetch->error;
    g_autoptr(json_t) catalog = cv_json_object_or_empty(body->str);
    const json_t *registry = json_object_get(catalog, "registry");

    if (!problem && error)
        problem = g_error_copy(error);
    if (!problem)
        check_response(transfer, registry, &problem);
    cv_timer_free(fetch->deadline);
    fetch->done(problem ? NULL : registry, problem, fetch->user);
}

CvOp *cv_mcp_catalog_fetch(const CvToolContext *context, CvMcpResultFn done, void *user)
{
    static const CvHttpHandler handler = {.on_body = on_body, .done = on_done};
    g_autofree char *url = json_url();
    CvHttpRequest request = {.url = url, .headers = (const char *const[]){NULL}};
    Fetch *fetch = g_new(Fetch, 1);

    *fetch = (Fetch){.deadline = cv_timer_new(context->loop, on_deadline, fetch),
                     .body = g_string_new(NULL),
                     .done = done,
                     .user = user};
    cv_timer_start(fetch->deadline, TIMEOUT_MS);
    fetch->transfer = cv_http_start(context->http, request, &handler, fetch);
    return fetch->transfer;
}
