/* Rebuilds a task tree from its stored records. Nothing runs, and nothing is recorded. */
#pragma once

#include "runtime/task/lost_request.h"
#include "runtime/task/task.h"

/* What the records say of a task, besides what the task itself holds. */
typedef struct {
    bool is_open;       /* it had begun, and had not ended */
    bool has_run;       /* since then, it had got a slot */
    int64_t running_us; /* since when, or 0 */
    CvOpenRequest request;
    bool has_answered;    /* the last message of its latest run is a reply with no calls */
    bool is_fork;         /* it runs a skill for its parent */
    GString *unread;      /* the messages that it had been sent, and had not taken */
    bool is_late;         /* the last of them came as it was ending, and so begins it again */
    GString *instruction; /* the messages that a harness had taken since it last completed */
    json_t *ending;       /* the details of CV_EVENT_ENDING, or NULL */
    int max_iterations;   /* the limit that it had reached, or 0 */
} CvReplayState;

typedef struct {
    CvTree *tree;
    GHashTable *traces;         /* by task */
    GHashTable *open_questions; /* from number to task */
    json_t *queue;              /* the details of the last CV_EVENT_QUEUE, or an empty object */
    int64_t last_time_us;
} CvRestoration;

/* What a harness that was interrupted is told, ahead of its instruction. */
extern const char cv_harness_reminder[];

/* For a new tree, and records that have passed restore_check.h. Every task is left idle. Blocks. */
CvRestoration cv_restore(CvTree *tree, CvDatabase *database);

/* Borrowed. It is empty for a task of which the records say nothing. */
CvReplayState *cv_restoration_replay(const CvRestoration *restoration, CvTask *task);

void cv_restoration_clear(CvRestoration *restoration);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvRestoration, cv_restoration_clear)
