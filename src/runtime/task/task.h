/* One node of the task tree, and its lifecycle. The root is a task too, with no ID and no parent.
 *
 * These hold for every task, whatever runs it:
 *   - It ends once, and only after its runner and all its children have ended.
 *   - Its status is final only once its result is committed.
 *   - If it ends its turn with children alive it sleeps, and is woken with their results.
 *   - If it fails or is stopped, its children are stopped.
 *   - A background task's result is reported to its parent once.
 *   - It does not end with a message in its inbox, unless it fails or is stopped.
 *
 * A task that has ended may begin again, and all of that then holds anew.
 *
 * Its status, phase, outcome and result change only through this header and the other task_*.h, or
 * as a session is restored. All of it belongs to the loop's thread, and a task to its tree. */
#pragma once

#include "runtime/task/answer_state.h"
#include "runtime/task/harness_history.h"
#include "runtime/task/transcript.h"
#include "runtime/task/tree.h"

typedef enum {
    CV_PHASE_IDLE, /* not begun, or ended */
    CV_PHASE_IN_TURN,
    CV_PHASE_BETWEEN_TURNS,
    CV_PHASE_COMMITTING,
} CvTaskPhase;

/* Waits for a task to end. It lives inside its owner. */
typedef struct {
    CvCallback on_end; /* must only take note and schedule */
    void *user;
} CvTaskWatch;

typedef struct CvHookQueue CvHookQueue;
typedef struct CvTaskWorktree CvTaskWorktree;

struct CvTask {
    CvTree *tree;
    CvTask *parent;
    const CvAgent *agent;
    const CvAgent *delegator; /* the parent's agent when it started this task */
    const char *id;           /* interned */
    char *title;              /* the start of its task text */
    int depth;
    bool is_background; /* else its parent is blocked on it, or it is the root */
    bool owes_report;   /* its parent has yet to be given its result */
    bool is_remote;     /* its turns are taken on workers */
    const char *worker; /* interned: the name of the last of those, or NULL */
    CvAccount account;

    const CvToolContext *tools; /* the tree's, or those of its worktree */
    CvTaskWorktree *worktree;   /* the one that it works in, or NULL; see task_worktree.h */
    bool owns_worktree;         /* else it is its parent's */

    CvStatus status;
    CvResult *result; /* its receipt so far */
    struct {
        uint64_t record;
        size_t length;
    } stored_output; /* where its output is, if its result has none */
    CvTranscript transcript;
    CvAnswerState answer;
    CvContext context;
    char *activity;        /* what it is doing now, or NULL */
    uint64_t started_ms;   /* when it first got a slot */
    size_t allowance;      /* the bytes of results that its context can still take */
    size_t viewed_length;  /* of its transcript at the last view, */
    int views_of_the_same; /* and how many views in a row have found that */

    /* Left by tools and hooks for the runner to act on. */
    const CvAgent *successor; /* from a handoff, or NULL */
    char *tool_answer;        /* from the answer tool, or NULL */
    char *hook_context;       /* for its system prompt, or NULL */
    char *unread_text;        /* its task text, until that has joined its conversation */
    GString *inbox;           /* messages for it to take, or NULL */
    bool only_compacts;       /* in its next turn */

    json_t *file_versions; /* those that it has seen, or NULL; see tools/filesystem/versions.h */

    GPtrArray *children;
    size_t live_children;
    GQueue unreported; /* children that have ended and owe a report */
    GList unreported_link;

    uint64_t first_record; /* of its conversation */
    struct {
        uint64_t first;
        uint64_t last;
    } span; /* of the records that recall.h reads, or zeroes; the store has no index by task */
    bool needs_history_load; /* its conversation is in the store, and no runner holds it */
    bool is_revived;         /* it ended early, and its next result takes up that one's work */
    bool is_resuming;        /* its next turn finishes one that a process left unfinished */
    GHashTable
        *children_by_call; /* by call ID: the tasks that the calls of that turn had started */
    CvHarnessHistory harness_history;
    GSList *new_reports; /* children marked as reported, of which there is no record yet */

    CvTaskPhase phase;
    CvStatus outcome; /* COMPLETED until something goes wrong; the first cause stands */
    CvRunner *runner; /* NULL until its next turn needs one */
    CvSoon step;
    CvSoon committed;
    CvTimer *gathering; /* while it sleeps and a notice is being gathered */
    GSList *watches;
    GSList *inbox_wakes;    /* the CvSoon of whatever in its turn acts on a message */
    bool is_end_announced;  /* to its hooks */
    bool is_interrupted;    /* its last turn was; see cv_task_interrupt */
    bool suppresses_wakeup; /* the children that have ended so far do not wake it */
    CvHookQueue *hooks;     /* while some are to run */
};

/* Returns an owned, idle task with no parent. `agent` is borrowed as long as the task has it. */
CvTask *cv_task_new_root(CvTree *tree, const CvAgent *agent);

/* Returns an owned, idle child of `parent`, which lists it. `id` is interned, and `text` gives its
 * title. */
CvTask *cv_task_new_child(CvTask *parent, const CvAgent *agent, const char *id, const char *text,
                          bool is_background);

/* Sets an idle task to work; one that has ended goes on with its history. Any task above it that
 * has ended begins again too, asleep, so that the result has someone to go to. `message` is
 * NULL for a turn that has none. */
void cv_task_begin(CvTask *task, const char *message);

/* Gives a turn with no message to a task that is idle or asleep, and else does nothing. */
void cv_task_wake(CvTask *task);

/* Sets a task to work on from where the store leaves it: one that has ended, or one that was
 * restored between turns. Its parent must have been resumed first, if it is to be. */
void cv_task_resume(CvTask *task);

/* Starts its conversation afresh, at the record of that number. Only between turns. */
void cv_task_forget(CvTask *task, uint64_t first_record);

/* Gives it an empty receipt, and keeps the figures that add up over all its work. */
void cv_task_renew_result(CvTask *task);

/* Adds to the inbox of a task that is not idle. */
void cv_task_post(CvTask *task, const char *message);

/* Returns the owned text of its inbox, or NULL. */
char *cv_task_take_inbox(CvTask *task);

/* Removes the first `length` bytes of its inbox, which must have as many. */
void cv_task_shorten_inbox(CvTask *task, size_t length);

/* Cancels its turn and the tasks that it is blocked on. Its other tasks go on, but their results
 * wait for its next message, also if it was asleep. Once none is left, it ends as stopped. */
void cv_task_interrupt(CvTask *task);

/* Asks the task and all its descendants to end. Does nothing to one that is already ending. */
void cv_task_stop(CvTask *task);

/* The same, but a resumed session will take the work up again. */
void cv_task_suspend(CvTask *task);

/* As cv_task_stop, but it ends as failed, with a copy of `error`, and its hooks are not hurried. */
void cv_task_fail(CvTask *task, const GError *error);

/* Whether it has begun and its result is still open. */
bool cv_task_is_working(const CvTask *task);

/* Whether it has failed or been stopped, and has yet to end. */
bool cv_task_is_ending(const CvTask *task);

/* Whether the user can be asked about its calls. */
bool cv_task_may_ask(const CvTask *task);

/* Returns an owned copy of outside text that its model may see: with keys masked and, unless the
 * agent has turned that off, other credentials too. */
char *cv_task_scrub(const CvTask *task, const char *text);

/* `watch` is called once when the task has ended, which it must not have yet. */
void cv_task_watch(CvTask *task, CvTaskWatch *watch);
void cv_task_unwatch(CvTask *task, CvTaskWatch *watch);

/* The time since it got its first slot, added to that of its earlier results unless it is the root.
 */
uint64_t cv_task_runtime_ms(const CvTask *task);

/* Returns an owned record with the task's identity filled in. */
CvEvent *cv_task_new_record(const CvTask *task, CvEventType type);

/* Takes `record` and gives it its number. It may be read until the loop turns. */
void cv_task_record(CvTask *task, CvEvent *record);

/* Keeps its `span` up to date with a record of its own that has a number. */
void cv_task_extend_span(CvTask *task, const CvEvent *record);

/* Changes a status that is not final, and records the change. */
void cv_task_set_status(CvTask *task, CvStatus status);

/* Only while it is idle. Its children are not freed. */
void cv_task_free(CvTask *task);
