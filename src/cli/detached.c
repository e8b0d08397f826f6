#include "cli/detached.h"

#include <stdio.h>

#include "cli/commands.h"
#include "cli/detach.h"
#include "cli/host.h"
#include "cli/printing.h"

typedef struct {
    CvResponder reply; /* first, so the handle converts back */
    CvHost host;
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
        cv_session_send(run->host.session, (CvCommand){.type = CV_COMMAND_SUSPEND});
        return;
    }
    /* An ID has no character that JSON would escape. */
    printf(run->prints_json ? "{\"type\":\"session_detached\",\"session_id\":\"%s\"}\n" : "%s\n",
           run->session_id);
    cv_detach_complete(run->session_id);
    run->is_detached = true;
}

static void advance(void *user)
{
    Run *run = user;

    if (cv_session_is_finished(run->host.session))
        uv_stop(run->step.loop);
}

static void send_commands(Run *run, const GPtrArray *commands)
{
    CvCommand last = {.type = CV_COMMAND_DESCRIBE};

    for (guint i = 0; i < commands->len; i++) {
        if (i > 0)
            cv_session_send(run->host.session, last);
        last = *(CvCommand *)commands->pdata[i];
    }
    last.reply = &run->reply;
    cv_session_send(run->host.session, last);
}

int cv_detached_run(const CvSessionOptions *options, const GPtrArray *commands, bool prints_json)
{
    uv_loop_t *loop = cv_loop_new();
    Run run = {{on_reply}, .session_id = options->stored->id, .prints_json = prints_json};

    cv_soon_init(&run.step, loop, advance, &run);
    cv_host_start(&run.host, options, &run.step);
    cv_host_watch_signals(&run.host);
    send_commands(&run, commands);
    cv_host_detach(&run.host);
    uv_run(loop, UV_RUN_DEFAULT);
    cv_host_clear(&run.host, NULL);
    cv_loop_free(loop);
    return run.is_detached ? CV_EXIT_SUCCESS : CV_EXIT_FAILURE;
}
