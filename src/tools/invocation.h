/* One call of a tool, from checked arguments to its result. */
#pragma once

#include "base/loop.h"
#include "base/op.h"
#include "base/secrets.h"
#include "base/slots.h"
#include "core/message.h"
#include "io/http.h"
#include "io/process.h"
#include "policy/policy.h"
#include "tools/tool.h"

typedef struct CvTask CvTask;
typedef struct CvMcpPool CvMcpPool;

/* `answer` is NULL if the user declined, or if `error` is set. Both are borrowed for the call. */
typedef void (*CvAnswerFn)(const json_t *answer, const GError *error, void *user);

/* The environment in which tools run. Every member is borrowed, and outlasts every call. Tools use
 * it on the loop, but their threads may read `directory`, `policy` and `secrets`. */
struct CvToolContext {
    uv_loop_t *loop;
    const char *directory; /* absolute and resolved */
    const CvPolicy *policy;
    const CvSecrets *secrets;
    const CvSandbox *sandbox; /* for commands, MCP servers and coding CLIs */
    CvHttp *http;
    CvSlots *command_slots; /* for commands and for making worktrees */

    /* Shows `text` as what the caller is doing, while the call runs. */
    void (*report_progress)(const CvInvocation *invocation, const char *text);

    CvMcpPool *servers;

    /* Finishes the call with the answer of a new task of the caller's own agent. */
    void (*fork)(CvInvocation *invocation, const char *message);

    /* Puts `question` to the user, by the rules of base/op.h, or returns NULL if nobody may be
     * asked. `question` has a "message", perhaps a "title" and a JSON "schema" for the answer, and
     * lasts until `done`. */
    CvOp *(*ask_user)(const CvInvocation *invocation, const json_t *question, CvAnswerFn done,
                      void *user);
};

struct CvInvocation {
    /* Borrowed, and set by the caller. */
    const CvTool *tool;
    const CvToolsetType *toolset;
    void *state; /* of the toolset */
    const CvToolContext *context;
    CvTask *caller; /* opaque to all but the runtime's own tools */
    const char *call_id;
    bool redacts;                 /* the caller is not shown what looks like a credential */
    CvSoon *wake;                 /* scheduled when a step has ended */
    const json_t *known_versions; /* or NULL; see filesystem/versions.h */

    /* The invocation owns these. */
    json_t *arguments;
    CvActionPath *paths; /* of its path parameter, once resolved */
    size_t path_count;
    CvShellFiles *files; /* of its command line, once resolved */

    /* Set by the tool. The arrays, `versions` and `output` are owned. */
    CvOp *running;            /* while there is something to cancel */
    GPtrArray *changed_files; /* strings, or NULL */
    json_t *versions;         /* of the files that it read or wrote, or NULL */
    GArray *images;           /* from cv_images_new, or NULL */
    GSList *reported;         /* the tasks whose results it gives, for the runtime */
    CvTask *awaited;          /* the one task that the call waits for, or NULL */
    char *output;             /* NULL until finished */
    bool is_error;
};

/* Fills in `paths` and `files` off the loop and schedules `wake`. Finishes the call if a path is
 * unusable. */
void cv_invocation_resolve_paths(CvInvocation *invocation);

/* Returns the call as the rules see it. The result borrows from `invocation`. */
CvAction cv_invocation_action(const CvInvocation *invocation);

/* Returns the static name of the setting that forbids `path`, or NULL. Any thread may ask. */
const char *cv_invocation_forbids(const CvInvocation *invocation, const CvActionPath *path);

/* Takes `output`, which may be any bytes, and schedules `wake`. */
void cv_invocation_finish(CvInvocation *invocation, char *output, bool is_error);

/* Finishes with an error for the model to read. */
void cv_invocation_fail(CvInvocation *invocation, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Fails a call that was sent off and got no reply. Unless it only reads, the model is told that it
 * may have taken effect. */
void cv_invocation_fail_unanswered(CvInvocation *invocation, const char *cause);

/* Frees what the invocation owns. May be repeated. */
void cv_invocation_clear(CvInvocation *invocation);
