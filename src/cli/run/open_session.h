/* How a run's session is started or resumed: which stored session it is, and what it keeps from the
 * runs before it. These calls block. */
#pragma once

#include "cli/run/each.h"
#include "store/archive.h"

/* Starts zeroed, and owns its members. */
typedef struct {
    char *id;                /* that --session names, or NULL */
    CvStoredSession *stored; /* NULL until it is held */
    json_t *earlier;         /* the details of its last opening, if it is resumed; else NULL */
    uint64_t opened_at;      /* the number of that record */
    bool is_served;          /* its root is an MCP host, even if none is there for this run */
    json_t *details;         /* of this one */
    char *warning;           /* the lines that it has printed, or NULL */
} CvOpenSession;

/* Before the team is loaded. If --session names a stored session, holds it, and fills in from it
 * what `options` lacks. Says so if that is another folder, or --yolo. */
bool cv_open_session_recall(CvOpenSession *opened, CvRunOptions *options, GError **error);

/* Whether it resumes a session of --each. */
bool cv_open_session_was_of_each(const CvOpenSession *opened);

/* Only if so. Fills in `each` with that session's lines and message. */
void cv_open_session_recall_each(const CvOpenSession *opened, CvEach *each);

/* Whether covey found the team file by itself, now or when the session began. A session that did
 * not record this goes on unasked with the very team that it had. */
bool cv_open_session_may_need_trust(const CvOpenSession *opened, const CvRunOptions *options,
                                    const CvTeam *team);

/* Once nothing else can fail. Holds a new session, or checks that the old one fits the team. Prints
 * a warning if the file has changed. `each` may be NULL. */
bool cv_open_session_complete(CvOpenSession *opened, CvRunOptions *options, const CvSetup *setup,
                              const CvEach *each, GError **error);

/* Leaves it zeroed. */
void cv_open_session_clear(CvOpenSession *opened);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvOpenSession, cv_open_session_clear)
