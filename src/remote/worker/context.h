/* What the attempts on one worker share. The worker makes and frees it, and outlasts them. */
#pragma once

#include "remote/bus.h"
#include "remote/rules.h"
#include "runtime/external/tool_socket.h"
#include "runtime/task/tree.h"

typedef struct {
    CvBus *bus;
    const char *name;
    CvRoster *roster;
    CvOwnRules rules;
    CvServices services;
    CvWorktreeSite site;
    GHashTable *attempts;  /* by attempt: each CvWorkerAttempt */
    GHashTable *leftovers; /* by attempt: the CvWorktree whose work did not reach its session */

    /* Tells the worker's operator. `text` may hold anything. */
    void (*log)(const char *text);
} CvWorkerContext;

/* Logs a line, with keys masked. */
void cv_worker_context_log(const CvWorkerContext *context, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
