/* The lanes of the queue that a worker takes from. It keeps one pull waiting on each lane for whose
 * tickets the worker has room. */
#pragma once

#include "remote/protocol.h"
#include "remote/worker/context.h"

typedef struct CvIntake CvIntake;

typedef struct {
    char *name;
    const CvAgent *agent;
    bool needs_repository;
    bool is_declared;
    uint64_t asked_ms; /* when it last asked something that the server has yet to answer, or 0 */
} CvIntakeLane;

typedef struct {
    bool (*has_room)(const CvAgent *agent, void *user);

    /* Every lane can be taken from, for the first time. */
    CvCallback on_ready;
} CvIntakeHandler;

/* Returns an owned intake for `agents`, an array of CvAgent. `shop` and `handler` are borrowed as
 * long. */
CvIntake *cv_intake_new(const CvWorkshop *shop, const char *fingerprint, const GPtrArray *agents,
                        const CvIntakeHandler *handler, void *user);

/* Returns the borrowed lane, or NULL if this worker has none such. `name` may be NULL. */
const CvIntakeLane *cv_intake_find(const CvIntake *intake, const char *name);

/* Makes sure of the stream and the lanes, as after the server was away. */
void cv_intake_declare(CvIntake *intake);

/* The worker may have more room than before. */
void cv_intake_refill(CvIntake *intake);

/* Takes note of any packet, and returns whether it was for the intake alone. */
bool cv_intake_receive(CvIntake *intake, const CvPacket *packet);

void cv_intake_free(CvIntake *intake);
