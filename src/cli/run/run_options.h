/* The options of a process that runs a session, which covey run and covey serve mcp share. */
#pragma once

#include "cli/flags.h"
#include "core/command.h"
#include "remote/address.h"

/* The struct starts zeroed. It owns `flags` and `address`, and borrows the other members. */
typedef struct {
    CvFlags flags;
    bool names_team;         /* The command line names a team. Otherwise `path` is the default. */
    bool is_team_found;      /* The user did not choose the file, so it may need trust. */
    const char *path;        /* This is the team file, or NULL for the built-in team. */
    char **messages;         /* These are the operands after the team. */
    CvQueueAddress *address; /* This is the parsed --queue, or NULL. */
    const CvCommand *first_command; /* If this is set, it takes the place of the messages. */
} CvRunOptions;

/* Returns whether to run. Otherwise this has set `error` or printed the help. If `takes_messages`
 * is false, the first operand always names the team. */
bool cv_run_options_parse(CvRunOptions *options, const CvSubcommand *command, bool takes_messages,
                          char **arguments, GError **error);

/* Checks the values that the table of flags cannot check, and parses the queue's address. Parsing
 * does this. Call it again after inheriting flags. */
bool cv_run_options_check_values(CvRunOptions *options, GError **error);

void cv_run_options_clear(CvRunOptions *options);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvRunOptions, cv_run_options_clear)
