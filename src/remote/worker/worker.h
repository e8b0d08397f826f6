/* Takes turns from the queue for any session that has the same team. */
#pragma once

#include "core/session_limits.h"
#include "remote/bus.h"
#include "remote/rules.h"
#include "runtime/external/tool_socket.h"
#include "runtime/task/tree.h"

typedef struct CvWorker CvWorker;

/* Everything here is borrowed as long as the worker. */
typedef struct {
    CvBus *bus; /* from cv_queue_connect, with CV_WINDOW_PROBE_SUBJECT */
    const char *name;
    const CvTeam *team;
    CvRoster *roster;
    const GPtrArray *agents; /* the names of those that it runs, which are prepared */
    CvOwnRules rules;
    const CvSecrets *secrets;
    const CvToolSocketType *tool_socket_type;
    CvSessionLimits limits;

    /* Tells the worker's operator. `text` may hold anything. */
    void (*log)(const char *text);

    /* It has no work left, and keeps the loop alive no longer. */
    CvCallback on_closed;
    void *user;
} CvWorkerOptions;

/* Returns an owned worker. */
CvWorker *cv_worker_new(uv_loop_t *loop, const CvWorkerOptions *options);

/* It takes no more turns, and closes when those that it has are over. */
void cv_worker_drain(CvWorker *worker);

/* The same, but it stops those, and their sessions offer them again. */
void cv_worker_leave(CvWorker *worker);

/* Whether it closed because the server would have it no more. */
bool cv_worker_was_refused(const CvWorker *worker);

/* Only once it is closed. */
void cv_worker_free(CvWorker *worker);
