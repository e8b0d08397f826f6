#include "cli/stop_signals.h"

#include <signal.h>

static const int numbers[CV_STOP_SIGNAL_COUNT] = {SIGINT, SIGTERM, SIGHUP};

static bool is_under_nohup(void)
{
    struct sigaction inherited;

    sigaction(SIGHUP, NULL, &inherited);
    return inherited.sa_handler == SIG_IGN;
}

static void pass_on(uv_signal_t *handle, int signal_number)
{
    const CvStopSignals *signals = handle->data;

    signals->on_signal(signal_number, signals->user);
}

void cv_stop_signals_watch(CvStopSignals *signals, uv_loop_t *loop, CvSignalFn on_signal,
                           void *user)
{
    *signals = (CvStopSignals){.on_signal = on_signal, .user = user};
    for (size_t i = 0; i < CV_STOP_SIGNAL_COUNT; i++) {
        if (numbers[i] == SIGHUP && is_under_nohup())
            continue;
        signals->handles[i] = g_new(uv_signal_t, 1);
        uv_signal_init(loop, signals->handles[i]);
        signals->handles[i]->data = signals;
        uv_signal_start(signals->handles[i], pass_on, numbers[i]);
    }
}

void cv_stop_signals_unwatch(CvStopSignals *signals)
{
    for (size_t i = 0; i < CV_STOP_SIGNAL_COUNT; i++)
        g_clear_pointer(&signals->handles[i], cv_handle_free);
}
