/* The tasks of one session, what they share, and the guards on starting another. */
#pragma once

#include "core/runner.h"
#include "model/limiter.h"
#include "model/request.h"
#include "runtime/placement.h"
#include "runtime/questions.h"
#include "runtime/roster.h"
#include "runtime/slots.h"
#include "runtime/spending.h"
#include "store/journal.h"
#include "tools/worktree/worktree.h"

enum {
    CV_MAX_DEPTH = 10
};

/* Whose calls the user is asked about. Those of the rest are denied. */
typedef enum {
    CV_ASKING_NOBODY,
    CV_ASKING_ROOT, /* and the tasks that it is blocked on */
    CV_ASKING_ALL,
} CvAsking;

struct CvTree {
    /* Set by the session, and borrowed from it. */
    const char *session_id;
    CvRoster *roster;
    CvPolicy *policy;
    CvAsking asking;
    CvJournal *journal;
    CvStore *store;
    CvDatabase *shelf; /* see runtime/task_output.h */
    CvModelClient models;
    CvToolContext tools;
    CvSlots slots; /* for model requests */
    CvSlots harness_slots;
    CvSlots leader_slots[CV_MAX_DEPTH + 1]; /* see cv_leading_choose_slots */
    CvSlots hook_slots;
    const struct CvDoorType *door_type;
    size_t max_tasks;
    const char *root_refusal; /* why the root takes no message, if it is no model; else NULL */
    CvRunner *(*new_runner)(CvTask *task);
    CvDispatch *dispatch; /* or NULL */
    CvOverseer *overseer; /* or NULL */

    /* Tasks are freed only with the tree, so a pointer to one is good for the whole session. */
    CvTask *root;
    GPtrArray *tasks; /* all but the root, in start order */
    GHashTable *by_id;
    size_t ended_since_trim;
    CvUsage total;
    CvTreasury treasury;
    CvLimiters *limiters;
    CvWorktreeSite worktrees;
    bool is_suspended;
    CvQuestions questions;
    CvSafety guarded_safety; /* the last mode that was not autonomous */
    json_t *overview;        /* the last one recorded */
};

typedef struct {
    const char *agent;
    const char *task;
    const char *expected_output; /* or NULL */
    bool is_background;          /* else its parent is blocked on it, and takes its result itself */
    bool is_fork;                /* of its parent's own agent, to run a skill */
    CvLimits limits;
    const char *call_id;    /* of the call that asks for it, or NULL */
    bool wants_worktree;    /* which its agent may want too */
    const CvWorktree *plan; /* that worktree, if it has been planned already */
} CvSpawn;

/* Completes a tree whose first fields are set, with an idle root that has the session's `limits`.
 */
void cv_tree_init(CvTree *tree, const CvAgent *root, CvLimits limits);

/* Whether `parent` may start that child. Fails with a message for the parent's model. */
bool cv_tree_check_spawn(const CvTree *tree, const CvTask *parent, const CvSpawn *spawn,
                         GError **error);

/* The part of that check that fails if the child needs a worktree outside a repository. */
bool cv_tree_check_worktree(const CvTree *tree, const CvSpawn *spawn, GError **error);

/* After that check: returns an owned, unplanned worktree for the child, or NULL if it needs none.
 */
CvWorktree *cv_tree_new_worktree(const CvTree *tree, const CvSpawn *spawn);

/* Notes that the call `call_id` of its parent started `task`, in case that call is made again. */
void cv_tree_note_origin(CvTask *task, const char *call_id);

/* The child that the same call had started before a crash, or NULL. */
CvTask *cv_tree_find_orphan(const CvTask *parent, const CvSpawn *spawn);

/* Starts a child of `parent` and returns it, or fails with a message for the parent's model. If
 * that call had started one before a crash, it is returned instead. */
CvTask *cv_tree_spawn(CvTree *tree, CvTask *parent, const CvSpawn *spawn, GError **error);

/* The same with no guard but cv_tree_check_worktree, which is the caller's to make. For a task that
 * the user asked for. */
CvTask *cv_tree_add(CvTree *tree, CvTask *parent, const CvSpawn *spawn);

/* Adds the idle task that a record of CV_EVENT_TASK_STARTED describes. */
CvTask *cv_tree_place(CvTree *tree, CvTask *parent, const CvEvent *start);

/* The descendant of `viewer` with that ID, or NULL: other tasks are none of its business. */
CvTask *cv_tree_find(const CvTree *tree, const CvTask *viewer, const char *id);

/* Returns an owned array of the descendants of `viewer`, in start order. */
GPtrArray *cv_tree_descendants(const CvTree *tree, const CvTask *viewer);

/* Only once every task has ended. */
void cv_tree_clear(CvTree *tree);
