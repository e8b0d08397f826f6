/* What the tasks of one session share. tree.h makes and frees a tree. */
#pragma once

#include "base/slots.h"
#include "core/runner.h"
#include "git/worktree.h"
#include "model/limiter.h"
#include "model/request.h"
#include "runtime/task/asking.h"
#include "runtime/task/placement.h"
#include "runtime/team/roster.h"
#include "store/journal.h"

enum {
    CV_MAX_DEPTH = 10,
    CV_MAX_HOOK_PROCESSES = 32, /* at once, in a session or on a worker */
};

/* What a user or an external agent is told if the commit that its reply waited for has failed. */
#define CV_NOT_STORED "the session cannot write to its store, so it has no record of this, and ends"

/* What a process offers to its trees. A session has one tree, and a worker one for each attempt. */
typedef struct {
    CvModelClient models;
    CvToolContext tools; /* it has no policy and no `fork`, which each tree adds to its own copy */
    CvSlots slots;       /* for model requests */
    CvSlots harness_slots;
    CvSlots leader_slots[CV_MAX_DEPTH + 1]; /* see cv_task_harness_slots */
    CvSlots hook_slots;
    CvSlots command_slots;
    CvLimiters *limiters;
    const struct CvToolSocketType *tool_socket_type;
} CvServices;

/* The questions that the user has yet to answer. It starts zeroed. */
typedef struct {
    GQueue open;
    int64_t asked;
} CvQuestions;

struct CvTree {
    /* Most of these come from CvTreeOptions. */
    const char *session_id;
    CvServices *services;
    CvRoster *roster;
    CvPolicy *policy;
    CvAsking asking;
    CvJournal *journal;
    CvStore *store;
    CvDatabase *stored_output; /* see runtime/task/output.h */
    CvToolContext tools;
    size_t max_tasks;
    const char *root_refusal; /* why a root with no model takes no message; else NULL */
    CvRunner *(*new_runner)(CvTask *task);
    CvDispatch *dispatch; /* or NULL */
    CvUpstream *upstream; /* or NULL */

    /* Tasks are freed only with the tree, so a pointer to one is good for the whole session. */
    void (*apply_record)(CvTask *task, const CvEvent *record); /* for cv_task_record */
    CvTask *root;
    GPtrArray *tasks; /* all but the root, in start order */
    GHashTable *by_id;
    size_t ended_since_trim;
    CvUsage total;
    CvBudgets all_budgets;
    CvWorktreeSite worktrees;
    bool is_suspended;
    bool is_hurried; /* the session is ending in the middle of a turn, as on Ctrl+C */
    CvQuestions questions;
    CvSafety guarded_safety; /* the last mode that was not autonomous */
    json_t *overview;        /* the last one recorded */
};

/* Returns an owned copy of `object`, with the session's keys masked. */
json_t *cv_tree_mask_object(const CvTree *tree, const json_t *object);
