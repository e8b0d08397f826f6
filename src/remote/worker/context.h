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
    CvModelClient models;
    CvToolContext tools; /* with no policy and no `fork` */
    CvWorktreeSite site;
    CvSlots slots;
    CvSlots harness_slots;
    CvSlots leader_slots[CV_MAX_DEPTH + 1];
    CvSlots hook_slots;
    CvSlots command_slots;
    const CvToolSocketType *tool_socket_type;
    CvLimiters *limiters;
    GHashTable *stints;    /* by attempt: each CvWorkerAttempt */
    GHashTable *leftovers; /* by attempt: the CvWorktree whose work did not reach its session */

    /* Tells the worker's operator. `text` may hold anything. */
    void (*log)(const char *text);
} CvWorkerContext;

/* Logs a line, with keys masked. */
void cv_worker_context_log(const CvWorkerContext *shop, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
