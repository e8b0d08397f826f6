/* Rebuilds a task tree from its stored records. Nothing runs, and nothing is recorded. */
#pragma once

#include "runtime/task/lost_request.h"
#include "runtime/task/task.h"

/* What resuming needs to know of a task, besides what cv_task_apply puts in the task itself. */
typedef struct {
    bool has_run;       /* It has had a slot since it last began. */
    int64_t running_us; /* It has been running since then, unless this is 0. */
    CvOpenRequest request;
    bool has_answered;    /* The last message of its latest run is a reply with no calls. */
    bool is_fork;         /* It runs a skill for its parent. */
    bool is_late;         /* A message came as it was ending, and so begins it again. */
    GString *instruction; /* A harness has taken these messages since it last completed. */
    json_t *ending;       /* the details of CV_EVENT_ENDING, or NULL */
    int max_iterations;   /* the limit that it had reached, or 0 */
} CvReplayState;

typedef struct {
    CvTree *tree;
    GHashTable *replays;        /* from task to CvReplayState */
    GHashTable *open_questions; /* from number to task */
    json_t *queue;              /* the details of the last CV_EVENT_QUEUE, or an empty object */
    int64_t last_time_us;
} CvRestoration;

/* The tree must be new, and the records must have passed restore_check.h. Every task is left idle.
 * This blocks. */
CvRestoration cv_restore(CvTree *tree, CvDatabase *database);

/* Returns a borrowed state, which is empty for a task of which the records say nothing. */
CvReplayState *cv_restoration_replay(const CvRestoration *restoration, CvTask *task);

void cv_restoration_clear(CvRestoration *restoration);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvRestoration, cv_restoration_clear)
