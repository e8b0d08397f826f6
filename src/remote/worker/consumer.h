/* The lanes of the queue that a worker takes from. It keeps one pull waiting on each lane for whose
 * tickets the worker has room. */
#pragma once

#include "remote/protocol.h"
#include "remote/worker/context.h"

typedef struct CvConsumer CvConsumer;

typedef struct {
    char *name;
    const CvAgent *agent;
    bool needs_repository;
    bool is_declared;
    uint64_t asked_ms; /* when its unanswered request to the server was sent, or 0 */
} CvConsumerLane;

typedef struct {
    bool (*has_room)(const CvAgent *agent, void *user);

    /* Runs the first time that every lane is ready. */
    CvCallback on_ready;
} CvConsumerHandler;

/* Returns an owned consumer for `agents`, of CvAgent. It borrows the context and `handler`. */
CvConsumer *cv_consumer_new(const CvWorkerContext *context, const char *fingerprint,
                            const GPtrArray *agents, const CvConsumerHandler *handler, void *user);

/* Returns the borrowed lane, or NULL if this worker has no such lane. `name` may be NULL. */
const CvConsumerLane *cv_consumer_find(const CvConsumer *consumer, const char *name);

/* Creates the stream and the lanes if they are missing, as they may be after an outage. */
void cv_consumer_declare(CvConsumer *consumer);

/* Pulls again. Call this when the worker may have more room than before. */
void cv_consumer_refill(CvConsumer *consumer);

/* Takes note of any packet, and returns whether it was for the consumer alone. */
bool cv_consumer_receive(CvConsumer *consumer, const CvPacket *packet);

void cv_consumer_free(CvConsumer *consumer);
