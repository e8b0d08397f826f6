#include "cli/run/session_process.h"

#include <signal.h>
#include <stdio.h>

static void on_signal(int signal_number, void *user)
{
    CvSessionProcess *host = user;
    CvCommandType ending = signal_number == SIGINT ? CV_COMMAND_ABORT : CV_COMMAND_SUSPEND;

    host->signal_number = signal_number;
    cv_stop_signals_unwatch(&host->signals);
    cv_session_send(host->session, (CvCommand){.type = ending});
    cv_soon_schedule(host->on_change);
}

void cv_session_process_watch_signals(CvSessionProcess *host)
{
    cv_stop_signals_watch(&host->signals, host->on_change->loop, on_signal, host);
}

static void on_event(CvListener *tap, CvEvent *event)
{
    if (event->type == CV_EVENT_SESSION_FINISHED)
        cv_soon_schedule(((CvSessionProcess *)tap)->on_change);
}

void cv_session_process_start(CvSessionProcess *host, const CvSessionOptions *options,
                              CvSoon *on_change)
{
    g_autoptr(GError) error = NULL;

    *host = (CvSessionProcess){.tap.on_event = on_event,
                               .session = cv_session_new(on_change->loop, options),
                               .on_change = on_change};
    host->control = cv_control_server_new(on_change->loop, host->session, options->stored, &error);
    if (error)
        fprintf(stderr, "covey: warning: no other process can reach this session: %s\n",
                error->message);
    cv_session_tap(host->session, &host->tap);
}

void cv_session_process_detach(CvSessionProcess *host)
{
    host->is_detached = true;
    if (host->control)
        cv_control_server_detach(host->control);
    else
        cv_session_set_attended(host->session, false);
    cv_session_send(host->session, (CvCommand){.type = CV_COMMAND_FINISH});
}

void cv_session_process_clear(CvSessionProcess *host, GError **error)
{
    /* A detached session prints no events, so not even the error of a turn has been told. */
    const GError *failure = host->is_detached ? cv_session_store_failure(host->session)
                                              : cv_session_untold_failure(host->session);

    if (failure && host->control)
        cv_control_server_tell_failure(host->control, failure);
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    cv_stop_signals_unwatch(&host->signals);
    cv_session_free(host->session);
    cv_control_server_free(host->control);
}
