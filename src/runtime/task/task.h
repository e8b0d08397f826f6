/* One node of the task tree. The root is a task too, with no ID and no parent.
 * A task belongs to its tree, and only the loop's thread may use it. */
#pragma once

#include "runtime/task/answer_state.h"
#include "runtime/task/harness_history.h"
#include "runtime/task/transcript.h"
#include "runtime/task/tree_state.h"

typedef enum {
    CV_PHASE_IDLE, /* not begun, or ended */
    CV_PHASE_IN_TURN,
    CV_PHASE_BETWEEN_TURNS,
    CV_PHASE_COMMITTING,
} CvTaskPhase;

typedef struct CvHookQueue CvHookQueue;
typedef struct CvTaskWorktree CvTaskWorktree;

/* Something that a task must close before it ends, such as its hooks or its worktree. A task closes
 * its resources one after another, and the newest first. */
typedef struct {
    /* Returns true if the task must wait, and then schedules `wake` when it should ask again. */
    bool (*close)(CvTask *task, CvSoon *wake);
    void (*free)(CvTask *task); /* optional; it is called as the task is freed */
} CvTaskResource;

struct CvTask {
    CvTree *tree;
    uv_loop_t *loop;
    CvTask *parent;
    GPtrArray *children;
    const CvAgent *agent;
    const CvAgent *delegator; /* the parent's agent when it started this task */
    const char *id;           /* interned */
    char *title;              /* the start of its task text */
    int depth;
    bool is_background; /* else its parent is blocked on it, or it is the root */
    bool is_remote;     /* its turns are taken on workers */
    const char *worker; /* interned: the name of the last of those, or NULL */
    CvAccount account;

    GSList *resources;          /* of CvTaskResource, the newest first */
    CvHookQueue *hooks;         /* NULL unless some hooks have yet to run */
    const CvToolContext *tools; /* the tree's, or those of its worktree */
    CvTaskWorktree *worktree;   /* the one that it works in, or NULL */
    bool owns_worktree;         /* else it is its parent's */
    bool has_worktree_on_disk;  /* its own, as far as hooks need to know */

    CvStatus status;
    CvResult *result; /* its receipt so far */
    struct {
        uint64_t record;
        size_t length;
    } stored_output; /* where its output is, if its result has none */
    CvTranscript transcript;
    CvAnswerState answer;
    CvHarnessHistory harness_history;
    CvContext context;
    char *activity;           /* what it is doing now, or NULL */
    size_t result_bytes_left; /* the bytes of results that its context can still take */
    json_t *file_versions;    /* those that it has seen, or NULL; see tools/filesystem/versions.h */

    /* Tools and hooks leave these for the runner to act on. */
    const CvAgent *successor; /* from a handoff, or NULL */
    char *tool_answer;        /* from the answer tool, or NULL */
    char *hook_context;       /* for its system prompt, or NULL */

    struct {
        CvTaskPhase phase;
        CvTurnKind turn_kind; /* of its latest turn */
        CvStatus outcome;     /* COMPLETED until something goes wrong; the first cause is kept */
        CvRunner *runner;     /* NULL until its next turn needs one */
        uint64_t started_ms;  /* when it first got a slot */
        size_t live_children;
        CvSoon step;
        CvSoon committed;
        CvTimer *gathering; /* it runs while a sleeping task lets more children end */
        GSList *watches;
        bool is_end_announced;  /* to its hooks */
        bool is_interrupted;    /* its last turn was interrupted; see cv_task_interrupt */
        bool suppresses_wakeup; /* the children that have ended so far do not wake it */
        void (*on_failure)(CvTask *task, const GError *error);
    } lifecycle; /* lifecycle.c changes this group */

    struct {
        GQueue unread; /* of CvPost; see inbox.h */
        uint64_t last_posted;
        uint64_t last_taken;
        uint64_t last_dropped;
        char *reminder; /* It goes ahead of the messages, for a harness that was interrupted. */
        bool has_taken_reminder;
        GSList *wakes; /* of CvSoon */
    } inbox;           /* inbox.c changes this group */

    struct {
        bool is_owed;         /* its parent has yet to be given its result */
        GQueue unreported;    /* the children that have ended and owe a report */
        GList link;           /* in its parent's `unreported` */
        GSList *unrecorded;   /* the children that were reported, of which there is no record yet */
        size_t viewed_length; /* of its transcript at the last view */
        int views_of_the_same; /* how many views in a row have found that length */
    } reports;                 /* reports.c changes this group */

    /* This group says where the store has the task's history, and how far the task got in it. */
    struct {
        uint64_t first_record; /* of its conversation */
        struct {
            uint64_t first;
            uint64_t last;
        } span; /* of the records of its history, or zeroes; the store has no index by task */
        bool needs_history_load; /* its conversation is in the store, and no runner holds it */
        bool is_open;            /* it has begun, and its result is not yet recorded */
        bool is_revived;         /* it ended early, and its next result continues that work */
        char *unread_text;       /* its task text, until that has joined its conversation */
        GHashTable
            *children_by_call; /* the tasks that its last reply's calls started, by call ID */
    } replay;
};

/* Adds `resource`, which must outlive the task, unless the task has it already. */
void cv_task_add_resource(CvTask *task, const CvTaskResource *resource);

/* Asks the task to end as failed, with a copy of `error`, and stops its descendants. This goes
 * through a callback, so that the files which the lifecycle uses can call it too. */
void cv_task_fail(CvTask *task, const GError *error);

/* Returns whether the task has begun and its result is still open. */
bool cv_task_is_working(const CvTask *task);

/* Returns whether the task has failed or been stopped, and has yet to end. */
bool cv_task_is_ending(const CvTask *task);

/* Returns whether the user can be asked about the task's calls. */
bool cv_task_may_ask(const CvTask *task);

/* Returns an owned copy of outside text that its model may see: with keys masked and, unless the
 * agent has turned that off, other credentials too. */
char *cv_task_scrub(const CvTask *task, const char *text);

/* Returns the time since the task got its first slot. Except for the root, that includes the time
 * of its earlier results. */
uint64_t cv_task_runtime_ms(const CvTask *task);

/* Returns an owned record with the task's identity filled in. */
CvEvent *cv_task_new_record(const CvTask *task, CvEventType type);

/* Takes `record`, numbers it, and applies it to the task. It may be read until the loop turns. */
void cv_task_record(CvTask *task, CvEvent *record);

/* Returns the slots for which a coding CLI's task queues. A CLI with sub-agents lives on while it
 * waits for them, so each depth has its own slots, and no such CLI can block a task below it. */
CvSlots *cv_task_harness_slots(const CvTask *task);

/* Returns the task's working directory or, while its worktree is not on the disk, the nearest
 * directory above it that is. */
const char *cv_task_present_directory(const CvTask *task);
