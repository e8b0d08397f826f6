/* The shape of an asynchronous operation.
 *
 * Starting never fails: errors arrive through `done`, which runs exactly once, from the loop and
 * never inside start or cancel. The handle is valid until `done` is entered. */
#pragma once

#include <glib.h>

/* `error` is NULL on success and borrowed for the call. */
typedef void (*CvDoneFn)(const GError *error, void *user);

typedef struct CvOp {
    /* Asks the operation to end early. May be repeated, and `done` still runs. */
    void (*cancel)(struct CvOp *op);
} CvOp;

/* Does nothing if `op` is NULL. */
static inline void cv_op_cancel(CvOp *op)
{
    if (op)
        op->cancel(op);
}
