/* Events are how a session reports what happens in it.
 *
 * Every event but the two kinds of delta is a record. A record has a number, and it is committed to
 * the store before anyone acts on it or hears of it. */
#pragma once

#include "core/message.h"
#include "core/result.h"

/* The comment on each type names the member of the union that it uses. */
typedef enum {
    CV_EVENT_TEXT,            /* delta */
    CV_EVENT_REASONING,       /* delta */
    CV_EVENT_MESSAGE,         /* message: it joined a conversation */
    CV_EVENT_TOOL_CALL,       /* tool: the call is about to run, or has been refused */
    CV_EVENT_TOOL_RESULT,     /* tool */
    CV_EVENT_TOOL_DENIED,     /* denial */
    CV_EVENT_USAGE,           /* usage */
    CV_EVENT_RETRY,           /* retry: the text of the failed request is void */
    CV_EVENT_FALLBACK,        /* fallback: the next try is at another model */
    CV_EVENT_COMPACTION,      /* compaction */
    CV_EVENT_AGENT_SWITCHED,  /* previous_agent: `agent` has taken over from it */
    CV_EVENT_NOTE,            /* note: it is on the receipt too */
    CV_EVENT_PAUSED,          /* note: why it waits, until its next event; NULL if it now goes on */
    CV_EVENT_QUESTION,        /* details: see runtime/task/questions.h */
    CV_EVENT_QUESTION_CLOSED, /* details: {question} */
    CV_EVENT_OVERVIEW,        /* details: see runtime/task/overview.h */
    CV_EVENT_BUDGET_EXCEEDED, /* details: {budget, limit, used, max, config_path, message} */
    CV_EVENT_WORKTREE,        /* details: see git/worktree.h */
    CV_EVENT_ATTEMPT,         /* details: {attempt, worker, state}: see docs/remote.md */
    CV_EVENT_INTERRUPTED,     /* nothing: its unfinished message and calls will not go on */
    CV_EVENT_MAX_ITERATIONS,  /* max_iterations: the agent has used them all */
    CV_EVENT_TURN_STARTED,    /* nothing: the root has begun to work */
    CV_EVENT_TURN_ENDED,      /* result: the root and all its tasks have ended */
    CV_EVENT_TASK_STARTED,    /* start */
    CV_EVENT_TASK_STATUS,     /* status: running, stopping, or queued again as it is continued */
    CV_EVENT_TASK_FINISHED,   /* result */
    CV_EVENT_TASK_REPORTED,   /* nothing: its parent has been given its result */
    CV_EVENT_POSTED,          /* note: a message for its inbox */
    CV_EVENT_REQUEST,         /* nothing: it is about to ask its model */
    CV_EVENT_CHECKPOINT,      /* nothing: it tells a resumed session of time or tokens used */
    CV_EVENT_FILE_CHANGED,    /* note: the path, for its receipt */
    CV_EVENT_HARNESS_SAVED,   /* note: the ID under which its CLI has all its messages so far */
    CV_EVENT_CHARGE,          /* details: {cost, tokens} charged; only in older sessions */
    CV_EVENT_QUEUE,           /* details: see runtime/session/turn_queue.h */
    CV_EVENT_ENDING,          /* details: {error, by_parent, is_suspended}: it ends early */
    CV_EVENT_SETTING,         /* details: {allow}, {safety} or {model}: a change made by the user */
    CV_EVENT_SESSION_OPENED,  /* details: how it was started or resumed */
    CV_EVENT_SESSION_FINISHED, /* usage: only its total */
} CvEventType;

enum {
    CV_EVENT_TYPE_COUNT = CV_EVENT_SESSION_FINISHED + 1
};

/* Each value names a member of CvEvent's union. */
typedef enum {
    CV_PAYLOAD_NOTHING,
    CV_PAYLOAD_DELTA,
    CV_PAYLOAD_MESSAGE,
    CV_PAYLOAD_TOOL,
    CV_PAYLOAD_DENIAL,
    CV_PAYLOAD_USAGE,
    CV_PAYLOAD_RETRY,
    CV_PAYLOAD_START,
    CV_PAYLOAD_FALLBACK,
    CV_PAYLOAD_COMPACTION,
    CV_PAYLOAD_PREVIOUS_AGENT,
    CV_PAYLOAD_NOTE,
    CV_PAYLOAD_DETAILS,
    CV_PAYLOAD_MAX_ITERATIONS,
    CV_PAYLOAD_STATUS,
    CV_PAYLOAD_RESULT,
} CvPayload;

typedef struct {
    const char *name; /* It is in the store, so it must never change. */
    CvPayload payload;
    bool is_from_workers; /* A worker sends it to its session, which ignores the other kinds. */
    bool is_replayed;     /* Restoring a session needs it, and skips the other kinds. */
} CvEventKind;

/* This table is indexed by CvEventType. */
extern const CvEventKind cv_event_kinds[CV_EVENT_TYPE_COUNT];

typedef enum {
    CV_COMPACTION_STARTED, /* left out if no model has to be asked */
    CV_COMPACTION_COMPLETED,
    CV_COMPACTION_FAILED,
} CvCompactionStatus;

/* Names a request to a model. Both members are zero for a coding CLI and in older records. */
typedef struct {
    const char *model; /* the interned label */
    int64_t id;
} CvRequestTag;

/* What a record holds for resuming its session. It is stored under the key "facts". The comments
 * name the kinds that use each member; in other kinds it is zero. */
typedef struct {
    /* TASK_STARTED */
    bool is_background;
    char *call_id;    /* of the call that started the task */
    char *message;    /* its first message, if that is more than its task text */
    json_t *worktree; /* see git/worktree.h */
    CvLimits limits;

    /* MESSAGE, and the records that open a task: see runtime/task/inbox.h. */
    uint64_t last_read;
    bool is_reminder; /* The message repeats the instructions of an interrupted harness. */

    CvRequestTag request;  /* REQUEST, CHECKPOINT and USAGE */
    CvUsage estimate;      /* REQUEST and CHECKPOINT: the charge if the request is lost */
    bool is_on_receipt;    /* NOTE */
    bool has_effect;       /* TOOL_CALL on a worker */
    bool may_change_files; /* TOOL_RESULT: files that the receipt does not list */
    json_t *file_versions; /* TOOL_RESULT: see tools/filesystem/versions.h */
    json_t *history;       /* COMPACTION: the messages that are left */
    char *attempt_id;      /* ATTEMPT */
    char *mailbox;         /* ATTEMPT: the worker's */
} CvResumeData;

/* A record owns what its union points to, except where marked borrowed. Borrowed strings last as
 * long as the session. */
typedef struct {
    CvEventType type;
    uint64_t number; /* from 1; 0 for a delta */
    int64_t time_us; /* since the epoch */
    bool needs_sync; /* a side effect follows, so the commit must survive a power cut */
    bool is_history; /* it is from before this process opened the session */
    CvResumeData resume_data;
    const char *session_id; /* borrowed */
    const char *task_id;    /* interned; NULL for the root */
    const char *agent;      /* borrowed */
    union {
        struct {
            const char *text;
            size_t length;
            size_t offset; /* of text: where it starts in its message */
        } delta;
        CvMessage *message;
        struct {
            CvMessage *request;
            const CvToolCall *call;  /* inside `request` */
            const char *description; /* borrowed; NULL for an unknown tool */
            CvMessage *result;       /* NULL until it has one */
        } tool;
        CvDenial *denial;
        struct {
            CvUsage request;
            CvUsage total;
            CvContext context;
        } usage;
        struct {
            char *reason;
            uint64_t delay_ms;
        } retry;
        struct {
            const char *parent_id; /* borrowed; NULL for the root */
            char *task;
        } start;
        struct {
            const char *failed_model; /* borrowed */
            const char *next_model;   /* borrowed */
            char *reason;
        } fallback;
        struct {
            CvCompactionStatus status;
            char *summary; /* or NULL */
            CvContext context;
        } compaction;
        const char *previous_agent; /* borrowed */
        char *note;
        json_t *details;
        int max_iterations;
        CvStatus status;
        CvResult *result;
    };
} CvEvent;

/* Returns an owned record of the present moment, for the caller to fill in. */
CvEvent *cv_event_new(CvEventType type);

/* These are for records only, as a delta lives on its sender's stack. The count is not atomic. */
CvEvent *cv_event_ref(CvEvent *event);
void cv_event_unref(CvEvent *event);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvEvent, cv_event_unref)

/* Returns an owned, empty array that owns a reference to each record put in it. */
GPtrArray *cv_event_array_new(void);

/* A listener consumes a session's events. It must not call into the session from either function.
 */
typedef struct CvListener {
    /* `event` is borrowed for the call; a record may be kept with cv_event_ref. */
    void (*on_event)(struct CvListener *listener, CvEvent *event);

    /* While this is true the listener gets nothing. Afterwards it gets every record it missed, and
     * the text it missed as one delta a message. Missed reasoning is dropped. */
    bool (*is_full)(struct CvListener *listener);
} CvListener;

/* A listener that can always take more uses this as its `is_full`. */
bool cv_listener_is_never_full(CvListener *listener);
