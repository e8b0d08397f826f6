/* One run of a team. It takes commands and gives events; that is all a front end needs. */
#pragma once

#include "core/command.h"
#include "core/session_limits.h"
#include "core/usage.h"
#include "runtime/task/asking.h"
#include "store/archive.h"
#include "store/feed.h"

typedef struct CvAgent CvAgent;
typedef struct CvDispatch CvDispatch;
typedef struct CvExternalAgent CvExternalAgent;
typedef struct CvPolicy CvPolicy;
typedef struct CvRoster CvRoster;
typedef struct CvSecrets CvSecrets;
typedef struct CvSession CvSession;
typedef struct CvToolSocketType CvToolSocketType;

/* Everything here is borrowed as long as the session. */
typedef struct {
    CvRoster *roster; /* prepared for `root` */
    const CvAgent *root;
    CvPolicy *policy;
    CvAsking asking;
    CvLimits budget;
    const GPtrArray *each; /* if set, the root has no model and starts a task for each */
    bool is_served;        /* the root is no model, but an MCP host */
    const CvSecrets *secrets;
    const char *directory;   /* absolute and resolved */
    CvStoredSession *stored; /* any records in it must have passed cv_restore_check */
    json_t *opening;         /* the details of CV_EVENT_SESSION_OPENED */
    bool retries_failed;     /* see cv_resume */
    CvStore *store;          /* NULL for the usual one */
    const CvToolSocketType *tool_socket_type; /* needed if a harness has sub-agents */
    CvDispatch *dispatch;                     /* NULL to run every task here */
    CvSessionLimits limits;
} CvSessionOptions;

/* Returns an owned session. Any records are restored, which blocks, and their work resumes. */
CvSession *cv_session_new(uv_loop_t *loop, const CvSessionOptions *options);

/* Returns a feed that the session owns. Its last event is CV_EVENT_SESSION_FINISHED. */
CvFeed *cv_session_subscribe(CvSession *session, CvListener *listener);

/* `listener` gets every event from now on, and is never asked whether it is full. */
void cv_session_tap(CvSession *session, CvListener *listener);

/* Gives `listener` a delta with the text so far of each message that is being written. */
void cv_session_repeat_open_text(const CvSession *session, CvListener *listener);

/* Says whether a user is attached. While one is, CV_COMMAND_FINISH is deferred. Otherwise nobody is
 * asked, and the open questions are declined. */
void cv_session_set_attended(CvSession *session, bool is_attended);

/* Copies `command`. With nobody to ask, a turn that fails or is stopped drops the messages queued
 * behind it. */
void cv_session_send(CvSession *session, CvCommand command);

/* The borrowed root of a served session. Its calls must have ended or been abandoned before the
 * session is freed. */
CvExternalAgent *cv_session_external_agent(const CvSession *session);

/* Whether every task has ended and the last record is committed. */
bool cv_session_is_finished(const CvSession *session);

/* The borrowed error of a write that has failed, or NULL. After such a failure, a session still
 * gives out its events and replies, but stores none, and soon ends. */
const GError *cv_session_store_failure(const CvSession *session);

/* A failure of the store ends the root's turn with that error. If there was no turn to end, no
 * event tells of it, and this returns it, borrowed. Else NULL. */
const GError *cv_session_untold_failure(const CvSession *session);

/* The session must be finished. This first runs the loop until no feed is still catching up. */
void cv_session_free(CvSession *session);
