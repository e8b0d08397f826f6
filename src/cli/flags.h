/* The command line. One table of flags, in flag_table.c, drives the parser, the help, the man page,
 * completion and what a resumed session keeps. */
#pragma once

#include <stdbool.h>

#include "config/limits.h"
#include "core/session_limits.h"

/* Each command has a bit, with which a row of the table says that the command takes its flag. */
typedef enum {
    CV_IN_COVEY = 1 << 0, /* This stands for covey with no command. */
    CV_IN_RUN = 1 << 1,
    CV_IN_SERVE = 1 << 2,
    CV_IN_WORKER = 1 << 3,
    CV_IN_ATTACH = 1 << 4,
    CV_IN_TASKS = 1 << 5,
    CV_IN_SESSIONS = 1 << 6,
    CV_IN_INIT = 1 << 7,
    CV_IN_CHECK = 1 << 8,
    CV_IN_TRUST = 1 << 9,
    CV_IN_SCHEMA = 1 << 10,
    CV_IN_DOCTOR = 1 << 11,
} CvSubcommandBit;

typedef struct CvSubcommand {
    const char *name;
    CvSubcommandBit bit;
    int (*run)(char **arguments, GError **error); /* commands.h has the contract. */
    const char *summary;
    const char *introduction; /* The help has this text before the flags, and `closing` after. */
    const char *closing;
    const char *verbs;  /* Completion offers these words, split at "|", as the first operand. */
    bool takes_file;    /* Completion offers files as operands. */
    bool takes_offsets; /* An argument such as -1 is an operand. No flag may take a value. */
    const struct CvSubcommand *const *subcommands; /* Only covey itself has this list. */
} CvSubcommand;

typedef struct {
    bool http;
    char *listen;
    char *tool_name;
} CvServeOptions;

/* A parsed command line. It starts zeroed and owns its members. A flag that was not given leaves
 * its member zeroed, unless its row has a default. Texts are the bytes given, in any locale. */
typedef struct {
    bool help, version, exec, json, last, detach, dry_run, retry_failed, fail_on_task_error;
    bool yolo, debug, follow, all, revoke;
    char *session, *agent, *directory, *safety, *each, *background_approvals, *queue, *log_file;
    char *worker_name, *message;
    char **agents, **models, **flavors, **prompt_files, **attachments, **env_files, **allow, **deny;
    uint64_t lease_ms;
    CvSessionLimits limits;
    CvLimits budget;
    CvServeOptions serve;

    char **operands;
    GPtrArray *rows; /* These are the CvFlag rows that the command takes. */
    char **written;  /* For each row that is a switch or a number, this holds its text or NULL. */
} CvFlags;

typedef enum {
    CV_FLAG_SWITCH,
    CV_FLAG_TEXT,
    CV_FLAG_LIST,
    CV_FLAG_COUNT,
    CV_FLAG_TIME,
    CV_FLAG_AMOUNT,
} CvFlagKind;

typedef struct {
    const char *name;
    size_t offset;     /* This locates the flag's member in CvFlags. */
    unsigned commands; /* This is a set of CvSubcommandBit. */
    bool is_kept;      /* A resumed session keeps the flag. */
    const char *value; /* The help calls the value this. A FILE or a DIR is treated as a path. */
    const char *help;
    CvFlagKind kind;
    char short_name;
    const char *default_text; /* Only a number may have a default. The help shows it. */
    const char *choices;      /* Completion offers these values, split at "|". */
    double maximum;           /* An amount may be at most this. */
    void (*expand)(GStrvBuilder *values, const char *written); /* See flag_forms.h. */
} CvFlag;

/* Returns an owned array of the static rows that a command takes, in the order of its help. */
GPtrArray *cv_flag_table_select(CvSubcommandBit command);

/* Returns the row among `rows` that a word such as "--agent" or "-a" names, or NULL. */
const CvFlag *cv_flag_table_find(const GPtrArray *rows, const char *word);

/* Returns whether the command is to run. Otherwise this has set `error` or printed the help. The
 * first argument is the command's name, which messages use. */
bool cv_flags_parse(CvFlags *flags, const CvSubcommand *command, char **arguments, GError **error);

/* Returns the address at which a row's text is held: a char ** for a list, otherwise a char *. */
void *cv_flags_text(const CvFlags *flags, guint row);

/* Sets the switches and numbers from their texts. Call this again after changing a text. */
bool cv_flags_convert(CvFlags *flags, GError **error);

void cv_flags_clear(CvFlags *flags);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvFlags, cv_flags_clear)
