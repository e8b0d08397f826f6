#include "cli/run/detached.h"

#include <stdio.h>

#include "cli/commands.h"
#include "cli/printing.h"
#include "cli/run/detach.h"
#include "cli/run/session_process.h"

typedef struct {
    CvResponder reply; /* This comes first, so the handle converts back. */
    CvSessionProcess process;
    CvSoon step;
    const char *session_id;
    bool prints_json;
    bool is_detached;
} Run;

static void on_reply(CvResponder *reply, const char *text G_GNUC_UNUSED, const GError *error)
{
    Run *run = (Run *)reply;

    if (error) {
        cv_print_error("%s", error->message);
        cv_session_send(run->process.session, (CvCommand){.type = CV_COMMAND_SUSPEND});
        return;
    }
    /* Stay attached while the session ends, so that the user sees the error. */
    if (cv_session_store_failure(run->process.session))
        return;
    /* An ID has no character that JSON would escape. */
    if (run->prints_json)
        printf("{\"type\":\"session_detached\",\"session_id\":\"%s\"}\n", run->session_id);
    else
        puts(run->session_id);
    cv_detach_complete(run->session_id);
    run->is_detached = true;
}

static void advance(void *user)
{
    Run *run = user;

    if (cv_session_is_finished(run->process.session))
        uv_stop(run->step.loop);
}

/* Only the last command asks for a reply. If there is none, a command with no effect is sent. */
static void send_commands(Run *run, const GPtrArray *commands)
{
    CvCommand last = {.type = CV_COMMAND_DESCRIBE};

    for (guint i = 0; i + 1 < commands->len; i++)
        cv_session_send(run->process.session, *(CvCommand *)commands->pdata[i]);
    if (commands->len > 0)
        last = *(CvCommand *)commands->pdata[commands->len - 1];
    last.reply = &run->reply;
    cv_session_send(run->process.session, last);
}

int cv_detached_run(const CvSessionOptions *options, const GPtrArray *commands, bool prints_json)
{
    uv_loop_t *loop = cv_loop_new();
    g_autoptr(GError) error = NULL;
    Run run = {
        .reply.finish = on_reply, .session_id = options->stored->id, .prints_json = prints_json};

    cv_soon_init(&run.step, loop, advance, &run);
    cv_session_process_start(&run.process, options, &run.step);
    cv_session_process_watch_signals(&run.process);
    send_commands(&run, commands);
    cv_session_process_detach(&run.process);
    uv_run(loop, UV_RUN_DEFAULT);
    cv_session_process_clear(&run.process, &error);
    cv_loop_free(loop);
    if (error)
        cv_print_error("%s", error->message);
    return run.is_detached && !error ? CV_EXIT_SUCCESS : CV_EXIT_FAILURE;
}
