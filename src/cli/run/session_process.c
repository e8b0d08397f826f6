#include "cli/run/session_process.h"

#include <signal.h>
#include <stdio.h>

static void on_signal(int signal_number, void *user)
{
    CvSessionProcess *process = user;
    CvCommandType ending = signal_number == SIGINT ? CV_COMMAND_ABORT : CV_COMMAND_SUSPEND;

    process->signal_number = signal_number;
    cv_stop_signals_unwatch(&process->signals);
    cv_session_send(process->session, (CvCommand){.type = ending});
    cv_soon_schedule(process->on_change);
}

void cv_session_process_watch_signals(CvSessionProcess *process)
{
    cv_stop_signals_watch(&process->signals, process->on_change->loop, on_signal, process);
}

static void on_event(CvListener *tap, CvEvent *event)
{
    if (event->type == CV_EVENT_SESSION_FINISHED)
        cv_soon_schedule(((CvSessionProcess *)tap)->on_change);
}

void cv_session_process_start(CvSessionProcess *process, const CvSessionOptions *options,
                              CvSoon *on_change)
{
    g_autoptr(GError) error = NULL;

    *process = (CvSessionProcess){.tap.on_event = on_event,
                                  .session = cv_session_new(on_change->loop, options),
                                  .on_change = on_change};
    process->control =
        cv_control_server_new(on_change->loop, process->session, options->stored, &error);
    if (error)
        fprintf(stderr, "covey: warning: no other process can reach this session: %s\n",
                error->message);
    cv_session_tap(process->session, &process->tap);
}

void cv_session_process_detach(CvSessionProcess *process)
{
    process->is_detached = true;
    if (process->control)
        cv_control_server_detach(process->control);
    else
        cv_session_set_attended(process->session, false);
    cv_session_send(process->session, (CvCommand){.type = CV_COMMAND_FINISH});
}

void cv_session_process_clear(CvSessionProcess *process, GError **error)
{
    /* A detached session prints no events, so the user has not even seen the error of a turn. */
    const GError *failure = process->is_detached ? cv_session_store_failure(process->session)
                                                 : cv_session_untold_failure(process->session);

    if (failure && process->control)
        cv_control_server_tell_failure(process->control, failure);
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    cv_stop_signals_unwatch(&process->signals);
    cv_session_free(process->session);
    cv_control_server_free(process->control);
}
