/* What covey knows about one coding CLI: how to start it, and how to talk to it.
 *
 * Only `prepare` may touch the system. The rest turns the CLI's events into news and covey's
 * answers into lines, through a dialogue (dialogue.h), and does no I/O. */
#pragma once

#include "config/schema.h"
#include "policy/policy.h"

typedef struct CvDialogue CvDialogue;
typedef struct CvGuidePlaces CvGuidePlaces;
typedef struct CvLaunch CvLaunch;

/* One turn of a harness agent, which is one process. All of it is borrowed for the turn. */
typedef struct {
    const CvNode *options;   /* the agent's `harness` mapping */
    const char *model;       /* or NULL for the CLI's own choice */
    const char *instruction; /* may be empty */
    const char *message;     /* must reach the CLI on its input, and only as text */
    const char *session;     /* the CLI's ID of the conversation to go on with, or NULL */
    const char *directory;   /* absolute and resolved */
    const CvPolicy *policy;
    bool is_in_worktree; /* it may change no file outside the git checkout around `directory` */
    bool is_guarded;     /* a hook must see each call */
    bool is_readonly;    /* the agent may make only calls that change nothing */
    uint64_t idle_timeout_ms;
} CvHarnessJob;

/* Whether the job may do anything at all, so that there is no policy for a setting to widen. */
bool cv_harness_job_is_unbound(const CvHarnessJob *job);

/* Whether the environment has a key for `provider`, which may be NULL. Without one a CLI runs on a
 * login, and the cost that it names is not what is billed. */
bool cv_harness_has_key(const char *provider);

typedef struct {
    const char *name;    /* as `harness.type` */
    const char *program; /* found on PATH */
    const char *package; /* on npm */
    const char *tested_version;
    const CvShape *options; /* an object whose table ends by pointing to cv_harness_shape */

    /* Unless the job is unbound, its instruction starts with the guides from these places
     * (guides.h), and the driver must keep the CLI from reading them itself. */
    const CvGuidePlaces *guides;

    /* Adds arguments, variables and files to `launch`, or refuses the job with a message for the
     * user. Runs on a worker thread, and may read files. */
    bool (*prepare)(const CvHarnessJob *job, CvLaunch *launch, GError **error);

    /* Sends the first lines. Returns the driver's state, which `close` frees. */
    void *(*open)(const CvHarnessJob *job, CvDialogue *dialogue);

    /* Applies one line that is a JSON object, and skips what it does not know. A request that it
     * does not know must still be refused, or the CLI would wait for ever. */
    void (*decode)(void *state, json_t *event, CvDialogue *dialogue);

    /* Optional. Applies one line of standard error, and returns true if it is routine, and so would
     * not help to explain a failure. */
    bool (*decode_log)(void *state, const char *line, CvDialogue *dialogue);

    /* Answers what was given to cv_dialogue_ask. `refusal` is NULL to allow the call. May be NULL
     * if the driver never asks. */
    void (*answer)(void *state, json_t *question, const char *refusal, CvDialogue *dialogue);

    /* Optional. Gives the running turn a further message, and returns false if that cannot be done
     * yet. The driver calls cv_dialogue_note_heard once the CLI has put it in the conversation. */
    bool (*steer)(void *state, const char *message, CvDialogue *dialogue);

    /* Optional. Asks the CLI to end its turn, and returns false if that cannot be asked yet. The
     * CLI has two seconds to give a verdict before it is sent SIGTERM. */
    bool (*interrupt)(void *state, CvDialogue *dialogue);

    /* Optional. The output has ended with no verdict: gives one if the events so far imply it. */
    void (*conclude)(void *state, CvDialogue *dialogue);

    void (*close)(void *state);
} CvDriver;

/* The keys that every harness has: `type` and `model`. */
extern const CvShape cv_harness_shape;

extern const CvDriver cv_driver_claude_code;
extern const CvDriver cv_driver_codex;
extern const CvDriver cv_driver_opencode;
extern const CvDriver cv_driver_pi;
