/* Starts or resumes a run's session. This finds the stored session, and what the run keeps from
 * earlier runs. These calls block. */
#pragma once

#include "cli/run/each.h"
#include "store/archive.h"

/* The struct starts zeroed but for `is_served`, and owns its members. */
typedef struct {
    char *id;                /* --session names this ID, which may be NULL. */
    CvStoredSession *stored; /* This is NULL until the session is held. */
    json_t *earlier;         /* A resumed session was last opened with these details. */
    uint64_t opened_at;      /* This is the number of that record. */
    bool is_served;          /* The root is an MCP host, even if this run has none. */
    json_t *details;         /* This run opens the session with these details. */
    char *warning;           /* These lines have been printed. It may be NULL. */
} CvOpenSession;

/* Call this before the team is loaded. It holds the stored session that --session names, if any,
 * and fills in what `options` lacks. It warns of an inherited --yolo or another folder. */
bool cv_open_session_recall(CvOpenSession *opened, CvRunOptions *options, GError **error);

/* Returns whether the run resumes a session of --each. */
bool cv_open_session_was_of_each(const CvOpenSession *opened);

/* Fills in `each` with the lines and the message of a resumed session of --each. */
void cv_open_session_recall_each(const CvOpenSession *opened, CvEach *each);

/* Returns whether covey found the team file by itself, now or when the session began. A session
 * that did not record this needs no trust while its team is unchanged. */
bool cv_open_session_may_need_trust(const CvOpenSession *opened, const CvRunOptions *options,
                                    const CvTeam *team);

/* Call this once nothing else can fail. It holds a new session, or checks that the old session fits
 * the team. It prints a warning if the file has changed. `each` may be NULL. */
bool cv_open_session_complete(CvOpenSession *opened, CvRunOptions *options, const CvSetup *setup,
                              const CvEach *each, GError **error);

/* Leaves `opened` zeroed. */
void cv_open_session_clear(CvOpenSession *opened);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvOpenSession, cv_open_session_clear)
