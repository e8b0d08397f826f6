/* Gives a listener the events of a session that another process runs or once ran, from the first
 * on, and takes commands to it. Records are read from the store, which blocks. */
#pragma once

#include "base/loop.h"
#include "core/command.h"
#include "core/event.h"

typedef struct CvFollower CvFollower;

typedef struct {
    const char *session_id;
    CvListener *listener; /* borrowed; it is never asked whether it is full */
    bool attends;         /* a user is there to be asked */

    /* Runs once, after the last event, when the session is not live or no longer is. */
    void (*on_end)(const GError *error, void *user);
    void *user;
} CvFollowerOptions;

/* Returns an owned follower. Nothing is delivered until the loop runs. Blocks for up to 30 seconds
 * on a session that is live but not listening, and fails after that, or if its store is unreadable.
 */
CvFollower *cv_follower_new(uv_loop_t *loop, CvFollowerOptions options, GError **error);

bool cv_follower_is_live(const CvFollower *follower);

/* The session must be live. A reply comes after the events of all that the command changed; if the
 * session ends first, none comes. */
void cv_follower_send(CvFollower *follower, CvCommand command);

/* Must not be called from one of the follower's own callbacks. Accepts NULL. */
void cv_follower_free(CvFollower *follower);
