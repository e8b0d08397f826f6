/* A session's side of the queue: it makes the remote runners, and routes packets to them. */
#pragma once

#include "remote/address.h"
#include "runtime/task/placement.h"

typedef struct CvDispatcher CvDispatcher;

/* Returns an owned dispatcher for one session, or NULL if the server cannot be used. Blocks. */
CvDispatcher *cv_dispatcher_connect(const CvQueueAddress *address, uint64_t lease_ms,
                                    GError **error);

/* Returns the borrowed handle for CvSessionOptions, or NULL if `dispatcher` is NULL. */
CvDispatch *cv_dispatcher_handle(CvDispatcher *dispatcher);

/* The session must have been freed first. Blocks. Accepts NULL. */
void cv_dispatcher_free(CvDispatcher *dispatcher);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvDispatcher, cv_dispatcher_free)
