/* Keeps in the store the commands that wait for the root to be idle.
 *
 * The details of CV_EVENT_QUEUE are all of them: {"turns": [{"command", "text"}]}. A queue that is
 * emptied as soon as it is filled, as in a run with one message, is never recorded. */
#pragma once

#include "runtime/task/task.h"

/* Starts zeroed. */
typedef struct {
    GQueue commands;  /* of owned CvCommand: messages, switches and compactions */
    json_t *recorded; /* the turns in the last record, or NULL for none */
} CvTurnQueue;

/* Fills an empty queue from such details. */
void cv_turn_queue_restore(CvTurnQueue *queue, const json_t *details);

/* Records the commands, unless they are unchanged. Call it in the turn of the loop that takes a
 * command, or a crash could leave a message both queued and sent. */
void cv_turn_queue_record(CvTurnQueue *queue, CvTask *root);

void cv_turn_queue_clear(CvTurnQueue *queue);
