/* Lets other processes of the same user watch and steer a live session. No client can block the
 * session: a client that does not read is sent nothing, and catches up from the store. */
#pragma once

#include "runtime/session/session.h"

typedef struct CvControlServer CvControlServer;

/* Returns an owned server, or fails if it cannot listen. It must be made before the loop first runs
 * `session`. The ID of `stored` is borrowed as long as the server. */
CvControlServer *cv_control_server_new(uv_loop_t *loop, CvSession *session,
                                       const CvStoredSession *stored, GError **error);

/* The session has no terminal from now on, and is attended while a client's UI is attached. */
void cv_control_server_detach(CvControlServer *server);

/* Tells each attached UI why the session has ended, when the store cannot. */
void cv_control_server_tell_failure(CvControlServer *server, const GError *failure);

/* Call this after the session is freed, so that its last replies go out. Accepts NULL. */
void cv_control_server_free(CvControlServer *server);
