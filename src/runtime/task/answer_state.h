/* What a task's records say about its answer. The state follows from the records alone, so it is
 * the same for a task that runs here, one that runs on a worker, and one that was restored. */
#pragma once

#include "core/message.h"

/* Starts zeroed. Changed only through runtime/task/answer.h. */
typedef struct {
    CvMessage *reply;   /* its last message, unless that is blank or anything came after; or NULL */
    CvMessage *earlier; /* what it ended an earlier turn with, before its tasks woke it; or NULL */
    bool is_owed;       /* the task has been asked something */
    bool has_worked;    /* one of its calls has succeeded */
    bool is_reminded;   /* since the last such call */
    int rejections;     /* of its answers, since the last message from the user or its parent */
} CvAnswerState;
