/* All that the screen shows of a session. Events alone build it, so a replay rebuilds it. */
#pragma once

#include "ui/terminal/model/log.h"
#include "view/task_table.h"

typedef struct CvTaskCard CvTaskCard;

typedef struct {
    char *name;
    const json_t *facts; /* its entry in the overview, or NULL */
    CvUsage usage;       /* of all its tasks */
    CvContext context;   /* of its latest request */
    CvTaskCard *latest;  /* the conversation that it took up last, or NULL */
} CvAgentCard;

/* What a live task is doing when it is not in a tool call. */
typedef enum {
    CV_TASK_PHASE_THINKING,
    CV_TASK_PHASE_WRITING,
    CV_TASK_PHASE_ANSWERED,
} CvTaskPhase;

struct CvTaskCard {
    const char *id; /* interned; NULL for the root */
    const CvRow *row;
    CvAgentCard *agent;
    char *text; /* what it was asked, clipped; NULL for the root */
    CvLog log;
    char *unread; /* the start of a message that it has yet to read, or NULL */
    CvTaskPhase phase;
    bool is_welcomed; /* for the root: its log has the agent's welcome message */
    size_t open_questions;

    CvTaskCard *parent; /* NULL for the root */
    GPtrArray *children;
    size_t live_children;
    int position; /* in cv_view_model_tree */

    bool is_reported;    /* its parent has been given its result */
    unsigned awaited_in; /* the number of the latest of its parent's waits that covers it */
    struct {
        unsigned number;
        size_t tasks;
        size_t ended;
    } wait; /* its latest call of wait_background_agents, numbered from 1 */

    CvResult *receipt; /* without the output; it fills up while the task runs */
};

typedef struct {
    CvTaskCard *asker;
    json_t *details; /* see runtime/task/questions.h */
    int64_t number;
} CvOpenQuestion;

/* Cards last as long as the view model. */
typedef struct {
    CvTaskTable table;
    json_t *overview;        /* see runtime/task/overview.h; NULL before the first */
    CvTaskCard *root;        /* NULL before the first event */
    GPtrArray *tasks;        /* by row number, so the root is first */
    GHashTable *tasks_by_id; /* by content, as the IDs in a call are not interned */
    GPtrArray *tree;         /* read it through cv_view_model_tree */
    GPtrArray *agents;       /* CvAgentCard */
    GQueue questions;        /* CvOpenQuestion, the oldest first */
} CvViewModel;

void cv_view_model_init(CvViewModel *view_model);
void cv_view_model_clear(CvViewModel *view_model);

/* Updates and returns the card that the event is about, except for its log (see log_builder.h).
 * Events must come in the order that cv_task_table_apply needs. */
CvTaskCard *cv_view_model_apply(CvViewModel *view_model, const CvEvent *event);

/* Returns the borrowed card of a task other than the root, or NULL. Accepts NULL. */
CvTaskCard *cv_view_model_find_task(const CvViewModel *view_model, const char *id);

/* Every task but the root, each after its parent. Borrowed until the next event. */
const GPtrArray *cv_view_model_tree(CvViewModel *view_model);

/* Takes a question off the queue, if it is still there. */
void cv_view_model_close_question(CvViewModel *view_model, int64_t number);

/* Returns how many tasks are queued, running or stopping, not counting the root. */
size_t cv_view_model_live_tasks(const CvViewModel *view_model);

/* Whether the root or any task has work left. */
bool cv_view_model_is_live(const CvViewModel *view_model);

bool cv_task_card_is_live(const CvTaskCard *task);

/* Whether the task has answered, and now only waits for its children. */
bool cv_task_card_is_asleep(const CvTaskCard *task);

typedef struct {
    size_t working;
    CvContext context; /* the fullest of its live conversations, or else its latest */
} CvAgentLoad;

CvAgentLoad cv_view_model_agent_load(const CvViewModel *view_model, const CvAgentCard *agent);
