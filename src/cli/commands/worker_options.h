/* The command line of covey worker. */
#pragma once

#include "cli/setup/capacity.h"
#include "cli/setup/debug_flags.h"
#include "remote/address.h"

/* Starts zeroed, and owns what it points to. */
typedef struct {
    char *queue;
    char *name; /* once it is parsed, printable and never NULL */
    char *safety;
    char *directory;
    char **agents;
    char **flavors;
    char **prompt_files;
    char **models;
    char **env_files;
    char **allow;
    char **deny;
    char **operands;

    const char *path; /* of the team file; NULL for the built-in team */
    CvQueueAddress *address;
    CvCapacity capacity;
    CvDebugFlags debug;
} CvWorkerFlags;

/* Returns whether to run. If not, it has set `error` or printed the help. */
bool cv_worker_flags_parse(CvWorkerFlags *flags, char **arguments, GError **error);

void cv_worker_flags_clear(CvWorkerFlags *flags);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvWorkerFlags, cv_worker_flags_clear)
