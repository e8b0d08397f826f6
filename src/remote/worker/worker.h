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
    CvBus *bus; /* from cv_queue_connect, with CV_SURVEY_SUBJECT */
    const char *name;
    const CvTeam *team;
    CvRoster *roster;
    const GPtrArray *agents; /* the names of the prepared agents that it runs */
    CvOwnRules rules;
    const CvSecrets *secrets;
    const CvToolSocketType *tool_socket_type;
    CvSessionLimits limits;

    /* Tells the worker's operator. `text` may hold anything. */
    void (*log)(const char *text);

    /* Runs when the worker has no work left, and no longer keeps the loop alive. */
    CvCallback on_closed;
    void *user;
} CvWorkerOptions;

CvWorker *cv_worker_new(uv_loop_t *loop, const CvWorkerOptions *options);

/* Takes no more turns, and closes once the current turns are over. */
void cv_worker_drain(CvWorker *worker);

/* Like cv_worker_drain, but stops the current turns, which their sessions then offer again. */
void cv_worker_leave(CvWorker *worker);

/* Whether the worker closed because the server refused it. */
bool cv_worker_was_refused(const CvWorker *worker);

/* The worker must be closed. */
void cv_worker_free(CvWorker *worker);
