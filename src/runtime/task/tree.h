/* Makes the tree of a session's tasks, and finds tasks in it. */
#pragma once

#include "core/session_limits.h"
#include "runtime/task/task.h"

/* The tree borrows all of this. Each member from `stored_output` on may be left out. */
typedef struct {
    CvServices *services;
    const char *session_id;
    CvRoster *roster;
    const CvAgent *root;
    CvPolicy *policy;
    CvStore *store;
    CvJournal *journal;
    CvRunner *(*new_runner)(CvTask *task);
    void (*fork)(CvInvocation *invocation, const char *message);
    CvDatabase *stored_output;
    CvLimits budget;
    size_t max_tasks;
    CvAsking asking;
    CvDispatch *dispatch;
    CvUpstream *upstream;
} CvTreeOptions;

/* Fills in all but `limiters` and `tool_socket_type`. The caller frees the HTTP client and the pool
 * of servers, each once its work has ended. */
void cv_services_init(CvServices *services, uv_loop_t *loop, const char *directory,
                      const CvSecrets *secrets, CvSessionLimits limits);

/* Makes a tree with an idle root. The tree must not move afterwards. */
void cv_tree_init(CvTree *tree, const CvTreeOptions *options);

/* Adds the idle task that a record of CV_EVENT_TASK_STARTED describes, and returns it, borrowed. */
CvTask *cv_tree_place(CvTree *tree, CvTask *parent, const CvEvent *start);

/* Returns the descendant of `viewer` with that ID, or NULL. Other tasks are hidden from it. */
CvTask *cv_tree_find(const CvTree *tree, const CvTask *viewer, const char *id);

/* Returns an owned array of the borrowed descendants of `viewer`, in start order. */
GPtrArray *cv_tree_descendants(const CvTree *tree, const CvTask *viewer);

/* Every task must have ended. */
void cv_tree_clear(CvTree *tree);
