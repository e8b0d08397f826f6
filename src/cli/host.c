#include "cli/host.h"

#include <signal.h>
#include <stdio.h>

static void on_signal(int signal_number, void *user)
{
    CvHost *host = user;
    CvCommandType ending = signal_number == SIGINT ? CV_COMMAND_ABORT : CV_COMMAND_SUSPEND;

    host->signal_number = signal_number;
    cv_stop_signals_unwatch(&host->signals);
    cv_session_send(host->session, (CvCommand){.type = ending});
    cv_soon_schedule(host->on_change);
}

void cv_host_watch_signals(CvHost *host)
{
    cv_stop_signals_watch(&host->signals, host->on_change->loop, on_signal, host);
}

static void on_event(CvListener *tap, CvEvent *event)
{
    CvHost *host = (CvHost *)tap;

    host->last_record = MAX(host->last_record, event->number);
    if (event->type == CV_EVENT_TURN_ENDED) {
        g_clear_error(&host->turn_error);
        host->turn_error = event->result->error ? g_error_copy(event->result->error) : NULL;
    } else if (event->type == CV_EVENT_SESSION_FINISHED) {
        cv_soon_schedule(host->on_change);
    }
}

void cv_host_start(CvHost *host, const CvSessionOptions *options, CvSoon *on_change)
{
    g_autoptr(GError) error = NULL;

    *host = (CvHost){.tap.on_event = on_event,
                     .session = cv_session_new(on_change->loop, options),
                     .on_change = on_change,
                     .reader = options->stored->reader};
    host->control = cv_control_server_new(on_change->loop, host->session, options->stored, &error);
    if (error)
        fprintf(stderr, "covey: warning: no other process can reach this session: %s\n",
                error->message);
    cv_session_tap(host->session, &host->tap);
}

void cv_host_detach(CvHost *host)
{
    host->is_detached = true;
    if (host->control)
        cv_control_server_detach(host->control);
    else
        cv_session_set_attended(host->session, false);
    cv_session_send(host->session, (CvCommand){.type = CV_COMMAND_FINISH});
}

bool cv_host_is_stored(const CvHost *host)
{
    return cv_database_last_number(host->reader) >= host->last_record;
}

/* A failure within a turn is that turn's error, and a detached session prints no events. */
static const GError *find_untold_failure(const CvHost *host)
{
    const GError *failure = cv_session_untold_failure(host->session);

    if (!failure && host->is_detached && !cv_host_is_stored(host))
        return host->turn_error;
    return failure;
}

void cv_host_clear(CvHost *host, GError **error)
{
    const GError *failure = find_untold_failure(host);

    if (failure && host->control)
        cv_control_server_tell_failure(host->control, failure);
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    cv_stop_signals_unwatch(&host->signals);
    cv_session_free(host->session);
    cv_control_server_free(host->control);
    g_clear_error(&host->turn_error);
}
