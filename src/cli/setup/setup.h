/* From a team file and flags to everything that a session needs. These calls block. */
#pragma once

#include "config/limits.h"
#include "remote/session/dispatcher.h"
#include "runtime/team/roster.h"

/* Any of these may be NULL, and all are borrowed as long as the setup. */
typedef struct {
    const char *path; /* NULL for the built-in team */
    const char *agent;
    const char *directory;
    const char *safety;
    char **flavors;
    char **prompt_files;
    char **models;
    char **allow;
    char **deny;
    char **env_files;       /* which cv_setup_read_env_files has read */
    bool needs_every_agent; /* and not just those that the root can reach */
    CvLimits limits;        /* each that is set beats the file's */
} CvSetupOptions;

/* Starts zeroed, and owns its members. They are usable only if no error was reported. */
typedef struct {
    char *directory;
    CvUserSettings *user;
    CvTeam *team;
    CvRoster *roster;
    const CvAgent *root;
    CvPolicy *policy;
    CvSecrets *secrets;
    CvLimits limits;
    bool needs_every_agent;
    CvDispatcher *dispatcher; /* of a session that has a queue, once it is connected */
} CvSetup;

/* Sets the variables of these files, NULL or NULL-terminated, in the environment, and then those of
 * the user's own .env. Before any thread starts, and before the team is loaded. */
void cv_setup_read_env_files(char *const *paths, CvDiagnostics *diagnostics);

/* Reports every mistake that can be found without keys, network or child processes. */
void cv_setup_load(CvSetup *setup, const CvSetupOptions *options, CvDiagnostics *diagnostics);

/* After a load with no error: reads the environment, and reports what it lacks. */
void cv_setup_prepare(CvSetup *setup, CvDiagnostics *diagnostics);

/* The same for a worker, which runs the agents in `names`. */
void cv_setup_prepare_some(CvSetup *setup, const GPtrArray *names, CvDiagnostics *diagnostics);

void cv_setup_clear(CvSetup *setup);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvSetup, cv_setup_clear)
