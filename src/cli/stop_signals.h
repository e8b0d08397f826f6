/* Catches the signals that ask a command to end: SIGINT, SIGTERM and SIGHUP. */
#pragma once

#include "base/loop.h"

enum {
    CV_STOP_SIGNAL_COUNT = 3
};

typedef void (*CvSignalFn)(int signal_number, void *user);

/* The struct starts zeroed, and must not move while it watches. */
typedef struct {
    uv_signal_t *handles[CV_STOP_SIGNAL_COUNT];
    CvSignalFn on_signal;
    void *user;
} CvStopSignals;

/* `on_signal` runs on the loop, which this keeps alive. Under nohup, SIGHUP stays ignored. */
void cv_stop_signals_watch(CvStopSignals *signals, uv_loop_t *loop, CvSignalFn on_signal,
                           void *user);

/* Restores the signals' default actions. This may be repeated, and called from `on_signal`. */
void cv_stop_signals_unwatch(CvStopSignals *signals);
