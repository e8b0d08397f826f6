/* Turns a team file and flags into everything that a session needs. These calls block. */
#pragma once

#include "cli/flags.h"
#include "remote/session/dispatcher.h"
#include "runtime/team/roster.h"

/* The struct starts zeroed, and owns its members. They are usable only if no error was reported. */
typedef struct {
    char *directory;
    CvUserSettings *user;
    CvTeam *team;
    CvRoster *roster;
    const CvAgent *root;
    CvPolicy *policy;
    CvSecrets *secrets;
    CvLimits limits;
    bool needs_every_agent;   /* Prepare also the agents that the root cannot reach. */
    CvDispatcher *dispatcher; /* This is set once a session has connected to its queue. */
} CvSetup;

/* Sets the variables of `paths`, which is NULL or NULL-terminated, and then those of the user's own
 * .env. Call this before any thread starts, and before the team is loaded. */
void cv_setup_read_env_files(char *const *paths, CvDiagnostics *diagnostics);

/* Reports every mistake that can be found without keys, network or child processes. `path` is
 * NULL for the built-in team. `path` and `flags` are borrowed as long as the setup. */
void cv_setup_load(CvSetup *setup, const char *path, const CvFlags *flags,
                   CvDiagnostics *diagnostics);

/* Reads the environment, and reports what it lacks. The load must have had no error. */
void cv_setup_prepare(CvSetup *setup, CvDiagnostics *diagnostics);

/* Does the same for a worker, which runs the agents in `names`. */
void cv_setup_prepare_some(CvSetup *setup, const GPtrArray *names, CvDiagnostics *diagnostics);

void cv_setup_clear(CvSetup *setup);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvSetup, cv_setup_clear)
