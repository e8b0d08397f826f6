/* The two places where a task tree meets another machine. `remote/` supplies both. */
#pragma once

#include "core/event.h"
#include "core/runner.h"
#include "runtime/task/spending_state.h"
#include "tools/invocation.h"

typedef struct CvTree CvTree;

/* For a session whose background tasks, and all tasks below them, run on workers. */
typedef struct CvDispatch {
    /* Runs while the tree has only its root. */
    void (*open)(struct CvDispatch *dispatch, CvTree *tree);

    /* Returns an owned runner for a task that `is_remote`. */
    CvRunner *(*new_runner)(struct CvDispatch *dispatch, CvTask *task);

    /* Runs once every task has ended. */
    void (*close)(struct CvDispatch *dispatch);
} CvDispatch;

/* For a worker's tree, whose one task takes a turn for a task of a session elsewhere. That session
 * keeps the budgets, the records and the task's children. */
typedef struct CvUpstream {
    /* Sees each record and delta as it is made. `event` is borrowed for the call. */
    void (*note)(struct CvUpstream *upstream, const CvEvent *event);

    /* Decides a reservation for cv_reservation_make, in place of the tree's own budgets. */
    void (*reserve)(struct CvUpstream *upstream, CvReservation *reservation);

    /* Runs for every cv_reservation_release. */
    void (*release)(struct CvUpstream *upstream, CvReservation *reservation);

    /* Returns the owned notice that came with the last reservations, or NULL. */
    char *(*take_notice)(struct CvUpstream *upstream);

    /* Runs in place of the tool's own `start`. */
    void (*start_call)(struct CvUpstream *upstream, CvInvocation *invocation);

    /* Whether the task has live children, or children whose results it has not been given. */
    bool has_open_children;
} CvUpstream;
