#include "cli/host.h"

#include <signal.h>
#include <stdio.h>

static const int stop_signals[CV_HOST_SIGNAL_COUNT] = {SIGINT, SIGTERM, SIGHUP};

/* This restores the default action. */
static void unwatch_signals(CvHost *host)
{
    for (size_t i = 0; i < CV_HOST_SIGNAL_COUNT; i++)
        g_clear_pointer(&host->signals[i], cv_handle_free);
}

static void on_signal(uv_signal_t *handle, int signal_number)
{
    CvHost *host = handle->data;

    host->signal_number = signal_number;
    unwatch_signals(host);
    cv_session_send(
        host->session,
        (CvCommand){.type = signal_number == SIGINT ? CV_COMMAND_ABORT : CV_COMMAND_SUSPEND});
    cv_soon_schedule(host->on_change);
}

void cv_host_watch_signals(CvHost *host)
{
    for (size_t i = 0; i < CV_HOST_SIGNAL_COUNT; i++) {
        struct sigaction inherited;

        sigaction(stop_signals[i], NULL, &inherited);
        if (stop_signals[i] == SIGHUP && inherited.sa_handler == SIG_IGN)
            continue; /* under nohup */
        host->signals[i] = g_new(uv_signal_t, 1);
        uv_signal_init(host->on_change->loop, host->signals[i]);
        host->signals[i]->data = host;
        uv_signal_start(host->signals[i], on_signal, stop_signals[i]);
    }
}

static void on_event(CvListener *tap, CvEvent *event)
{
    if (event->type == CV_EVENT_SESSION_FINISHED)
        cv_soon_schedule(((CvHost *)tap)->on_change);
}

void cv_host_start(CvHost *host, const CvSessionOptions *options, CvSoon *on_change)
{
    g_autoptr(GError) error = NULL;

    *host = (CvHost){.tap.on_event = on_event,
                     .session = cv_session_new(on_change->loop, options),
                     .on_change = on_change};
    host->control = cv_control_server_new(on_change->loop, host->session, options->stored, &error);
    if (error)
        fprintf(stderr, "covey: warning: no other process can reach this session: %s\n",
                error->message);
    cv_session_tap(host->session, &host->tap);
}

void cv_host_detach(CvHost *host)
{
    if (host->control)
        cv_control_server_detach(host->control);
    else
        cv_session_set_attended(host->session, false);
    cv_session_send(host->session, (CvCommand){.type = CV_COMMAND_FINISH});
}

void cv_host_clear(CvHost *host, GError **error)
{
    const GError *failure = cv_session_untold_failure(host->session);

    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    unwatch_signals(host);
    cv_session_free(host->session);
    cv_control_server_free(host->control);
}
