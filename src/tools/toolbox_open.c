/* Waits for the servers of a toolbox, all at once. */
#include "base/error.h"
#include "base/text.h"
#include "tools/toolbox.h"
#include "tools/toolset.h"

typedef struct Opening Opening;

typedef struct {
    Opening *opening;
    CvOp *operation; /* NULL if there is nothing more to wait for */
} Wait;

struct Opening {
    CvOp op; /* first, so the handle converts back */
    CvToolbox *toolbox;
    const CvToolContext *context;
    const CvOpenHandler *handler;
    void *user;
    bool is_cancelled;
    size_t unfinished;
    Wait waits[]; /* one for each toolset */
};

/* The text quotes a server, which may print keys and control characters. */
static char *make_safe_line(const Opening *opening, const char *text)
{
    g_autofree char *masked = cv_secrets_mask(opening->context->secrets, text);

    return cv_text_one_line(masked, G_MAXINT);
}

static void warn(const Opening *opening, const char *text)
{
    g_autofree char *line = make_safe_line(opening, text);

    opening->handler->on_warning(line, opening->user);
}

/* A server that is being restarted keeps its tools. Their calls report a failed restart. */
static void check_status(const Opening *opening, const CvToolsetStatus *status, GError **error)
{
    if (!status->problem && status->is_required && status->state == CV_TOOLSET_READY &&
        status->tool_count == 0 && error && !*error)
        cv_fail(error, "%s is required, and gives no tools", status->title);
    if (!status->problem || (!status->is_required && status->tool_count > 0))
        return;

    g_autofree char *text = g_strdup_printf(
        "%s %s: %s", status->title,
        status->is_required ? "is required, and failed" : "failed, so its tools are missing",
        status->problem);
    g_autofree char *line = make_safe_line(opening, text);

    if (!status->is_required)
        opening->handler->on_warning(line, opening->user);
    else if (error && !*error)
        cv_fail(error, "%s", line);
}

static void update_and_report(const Opening *opening, GError **error)
{
    cv_toolbox_update(opening->toolbox, opening->context);

    g_autoptr(GArray) statuses = cv_toolbox_statuses(opening->toolbox, opening->context);
    g_autoptr(GPtrArray) warnings = cv_toolbox_warnings(opening->toolbox, opening->context);

    for (guint i = 0; i < statuses->len; i++)
        check_status(opening, &g_array_index(statuses, CvToolsetStatus, i), error);
    for (guint i = 0; i < warnings->len; i++)
        warn(opening, warnings->pdata[i]);
}

/* Whatever went wrong is in the toolset's status. */
static void on_toolset_open(const GError *cause G_GNUC_UNUSED, void *user)
{
    Wait *wait = user;
    Opening *opening = wait->opening;
    g_autoptr(GError) error = NULL;

    wait->operation = NULL;
    if (--opening->unfinished > 0)
        return;
    if (opening->is_cancelled)
        error = cv_error_new_cancelled();
    else
        update_and_report(opening, &error);
    opening->handler->done(error, opening->user);
    g_free(opening);
}

static void cancel(CvOp *op)
{
    Opening *opening = (Opening *)op;

    opening->is_cancelled = true;
    for (guint i = 0; i < cv_toolbox_toolsets(opening->toolbox)->len; i++) {
        CvOp *operation = opening->waits[i].operation;

        cv_op_cancel(operation);
    }
}

CvOp *cv_toolbox_open(CvToolbox *toolbox, const CvToolContext *context,
                      const CvOpenHandler *handler, void *user)
{
    if (!cv_toolbox_has_servers(toolbox))
        return NULL;

    const GPtrArray *toolsets = cv_toolbox_toolsets(toolbox);
    Opening *opening = g_malloc(sizeof *opening + toolsets->len * sizeof(Wait));

    *opening = (Opening){.op.cancel = cancel,
                         .toolbox = toolbox,
                         .context = context,
                         .handler = handler,
                         .user = user};
    for (guint i = 0; i < toolsets->len; i++) {
        const CvToolset *toolset = toolsets->pdata[i];
        Wait *wait = &opening->waits[i];

        *wait = (Wait){.opening = opening};
        if (toolset->type->open)
            wait->operation = toolset->type->open(toolset->state, context, on_toolset_open, wait);
        opening->unfinished += wait->operation != NULL;
    }
    if (opening->unfinished > 0)
        return &opening->op;
    /* No error can arise here, as `open` waits for a required server that has a problem. */
    update_and_report(opening, NULL);
    g_free(opening);
    return NULL;
}
