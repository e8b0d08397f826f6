/* Gives a short-lived command access to a session, live or not. Each call blocks for its answer. */
#pragma once

#include "serve/control/follower.h"
#include "view/session_state.h"

/* `entry` is that of the event's task. Both are borrowed for the call. */
typedef void (*CvObserveFn)(const CvSessionStateEntry *entry, const CvEvent *event, void *user);

/* Starts zeroed, except for the optional `observe` and `user`. */
typedef struct {
    CvListener listener; /* first, so the handle converts back */
    CvObserveFn observe; /* gets each event after the session state */
    void *user;
    CvSessionState state;

    uv_loop_t *loop;
    CvFollower *follower;
    GError *fault; /* the error from reading the session */
    CvResponder reply;
    bool has_reply;
    char *reply_text;
    GError *refusal;
} CvClient;

/* Returns once the session state is up to date. The client must be cleared even on failure. */
bool cv_client_open(CvClient *client, const char *session_id, GError **error);

/* Opens the client, and returns the borrowed entry of the task called `name`, or NULL. */
const CvSessionStateEntry *cv_client_open_task(CvClient *client, const char *session_id,
                                               const char *name, GError **error);

/* Returns once none of the tasks in `entries` is working. */
bool cv_client_await(CvClient *client, const GPtrArray *entries, GError **error);

/* Waits for the next update. The session must be live. */
bool cv_client_listen(CvClient *client, GError **error);

/* Sends a command to a live session, and returns once the session state shows its effect. The text
 * of the reply, if any, is then in `reply_text`. */
bool cv_client_request(CvClient *client, CvCommand command, GError **error);

/* Leaves the client zeroed. */
void cv_client_clear(CvClient *client);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvClient, cv_client_clear)
