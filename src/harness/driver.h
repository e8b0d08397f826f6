/* What covey knows about one coding CLI: how to start it, and how to talk to it.
 *
 * Only `prepare` may block or change anything. The rest turns the CLI's output into events and
 * covey's answers into lines, through a connection (connection.h), and does no I/O. */
#pragma once

#include "config/schema.h"
#include "policy/policy.h"

typedef struct CvHarnessConnection CvHarnessConnection;
typedef struct CvContextFilePlaces CvContextFilePlaces;
typedef struct CvLaunch CvLaunch;

/* The name under which a CLI with sub-agents knows the MCP server of its task tools. The user's
 * settings, which are merged with covey's, may already have a server called "covey". */
#define CV_TASK_TOOL_SERVER "covey_tasks"

enum {
    /* A task tool's timeout, for a CLI that needs one: the most that a JavaScript timer holds. */
    CV_TASK_TOOL_TIMEOUT_MS = G_MAXINT32
};

/* One turn of a harness agent, which is one process. All of it is borrowed for the turn. */
typedef struct {
    const CvNode *options;   /* the agent's `harness` mapping */
    const char *model;       /* or NULL for the CLI's own choice */
    const char *instruction; /* may be empty */
    const char *message;     /* must reach the CLI only as text, and not in its arguments */
    const char *session;     /* the CLI's ID of the conversation to go on with, or NULL */
    const char *directory;   /* absolute and resolved */
    const CvPolicy *policy;
    /* NULL, or the NULL-terminated command of a stdio MCP server with its task tools. covey judges
     * and records their calls as they arrive, so the driver must let them through unreported. */
    const char *const *task_tools;
    bool is_guarded;  /* a hook must see each call */
    bool is_readonly; /* the agent may make only calls that change nothing */
    uint64_t idle_timeout_ms;
} CvHarnessJob;

/* Whether the job may do anything at all, in which case no setting of the CLI can widen it. */
bool cv_harness_job_is_unbound(const CvHarnessJob *job);

/* Returns the owned array of the words of `task_tools`, from the one at `first`. */
json_t *cv_harness_job_server_words(const CvHarnessJob *job, size_t first);

/* Whether the environment has a key for `provider`, which may be NULL. Without one a CLI runs on a
 * login, and the cost that it names is not what is billed. */
bool cv_harness_has_key(const char *provider);

typedef struct {
    const char *name;    /* as `harness.type` */
    const char *program; /* found on PATH */
    const char *package; /* on npm */
    const char *tested_version;
    const char *oldest_version; /* the oldest known to enforce the rules; older ones are refused */
    bool can_lead;              /* it takes a job with `task_tools` */
    const CvShape *options;     /* an object whose table ends by pointing to cv_harness_shape */

    /* Unless the job is unbound, its instruction starts with the context files from these places
     * (context_files.h), and the driver must keep the CLI from reading them itself. May be NULL. */
    const CvContextFilePlaces *context_files;

    /* Adds arguments, variables and files to `launch`, or refuses the job with a message for the
     * user. Runs on a worker thread, and may read files. */
    bool (*prepare)(const CvHarnessJob *job, CvLaunch *launch, GError **error);

    /* Sends the first lines. Returns the driver's state, which `close` frees. */
    void *(*open)(const CvHarnessJob *job, CvHarnessConnection *connection);

    /* Applies one line that is a JSON object, and skips what it does not know. A request that it
     * does not know must still be refused, or the CLI would wait for ever. */
    void (*decode)(void *state, json_t *event, CvHarnessConnection *connection);

    /* Optional. Applies one line of standard error, and returns true if it is routine, and so would
     * not help to explain a failure. */
    bool (*decode_log)(void *state, const char *line, CvHarnessConnection *connection);

    /* Answers what was given to cv_harness_connection_ask. `refusal` is NULL to allow the call. */
    void (*answer)(void *state, json_t *question, const char *refusal,
                   CvHarnessConnection *connection);

    /* Optional. Gives the running turn a further message, and returns false if that cannot be done
     * yet. The driver calls cv_harness_connection_note_heard once the CLI has put it in the
     * conversation. */
    bool (*steer)(void *state, const char *message, CvHarnessConnection *connection);

    /* Optional. Asks the CLI to end its turn, and returns false if that cannot be asked yet. The
     * CLI has two seconds to end the turn before it is sent SIGTERM. */
    bool (*interrupt)(void *state, CvHarnessConnection *connection);

    /* Optional. If the output stops mid-turn, this ends the turn as the events so far imply. */
    void (*conclude)(void *state, CvHarnessConnection *connection);

    void (*close)(void *state);
} CvDriver;

/* The keys that every harness has: `type` and `model`. */
extern const CvShape cv_harness_shape;

/* A row declares a driver, and puts it in cv_drivers (drivers.h). */
#define CV_DRIVERS(ROW)                                                                            \
    ROW(cv_driver_claude_code)                                                                     \
    ROW(cv_driver_codex)                                                                           \
    ROW(cv_driver_opencode)                                                                        \
    ROW(cv_driver_pi)

#define CV_DECLARE_DRIVER(name) extern const CvDriver name;
CV_DRIVERS(CV_DECLARE_DRIVER)
