/* What a session knows of the workers, so that it can say why none takes a task. */
#pragma once

#include "remote/protocol.h"

/* Starts zeroed. */
typedef struct {
    json_t *latest;  /* the profiles that answered the last survey */
    json_t *earlier; /* those of the survey before, so a slow worker still counts */
} CvWorkerRegistry;

/* Asks every worker for its profile, and forgets the answers to the survey before the last. */
void cv_worker_registry_survey(CvWorkerRegistry *registry, CvBus *bus);

/* Takes in a packet of the topic "profile", of any protocol version. */
void cv_worker_registry_note(CvWorkerRegistry *registry, const CvPacket *packet);

/* Returns the owned reason why no worker can run such a task, or NULL if one can. */
char *cv_worker_registry_explain(const CvWorkerRegistry *registry, const char *fingerprint,
                                 const char *agent, bool needs_repository);

/* Leaves the registry zeroed. */
void cv_worker_registry_clear(CvWorkerRegistry *registry);
