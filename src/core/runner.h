/* A runner does a task's work, one turn at a time. The task tree owns its status, limits, receipts
 * and notices. */
#pragma once

#include "base/op.h"
#include "core/message.h"

typedef enum {
    CV_TURN_ORDINARY,
    CV_TURN_RESUMED,    /* it finishes a turn that a process left unfinished */
    CV_TURN_COMPACTION, /* it only compacts the history */
} CvTurnKind;

typedef struct {
    CvTurnKind kind;
    /* What the user or the delegating agent says, or NULL when the turn is only to hear of finished
     * tasks. It is borrowed for the call. */
    const char *message;
} CvTurn;

typedef struct CvRunner CvRunner;

struct CvRunner {
    /* Starts a turn while none is running. `done` follows the rules of base/op.h, and by then no
     * connection or process of the turn is left. */
    void (*start_turn)(CvRunner *runner, CvTurn turn, CvDoneFn done, void *user);

    /* Optional. The task's inbox has a message, which the running turn should take as soon as it
     * can. A message that it leaves there starts another turn. */
    void (*steer)(CvRunner *runner);

    /* Asks the running turn to end soon. May be repeated. */
    void (*cancel)(CvRunner *runner);

    /* Call it only between turns. */
    void (*free)(CvRunner *runner);
};
