/* The state of a session's tasks, rebuilt from its events. All text in it is printable. */
#pragma once

#include "core/event.h"

typedef struct {
    size_t number; /* from 1 in start order; 0 for the root */
    char *agent;
    char *title;
    char *activity; /* its running call, or what it waits for; NULL if it is neither */
    char *worker;   /* the last that it ran on, or NULL */
    CvStatus status;
    int64_t started_us;  /* when it began to run; 0 before that, and once it has ended */
    int64_t last_us;     /* of its last event other than CV_EVENT_ENDING */
    uint64_t runtime_ms; /* of the turns that have ended */
    CvUsage usage;
    CvContext context;
    size_t denials;
} CvRow;

typedef struct {
    GPtrArray *rows;                /* the root's first, once there has been an event */
    GHashTable *by_id;              /* by address, as IDs are interned */
    size_t counts[CV_STATUS_COUNT]; /* of tasks, without the root */
    CvUsage total;
    json_t *worktrees; /* by branch, the latest details of each; their text is not printable */
} CvTaskTable;

void cv_task_table_init(CvTaskTable *table);

/* Returns the borrowed row that the event is about, brought up to date. Rows last as long as
 * the table. The first event must be the root's, and a task's first its CV_EVENT_TASK_STARTED. */
const CvRow *cv_task_table_apply(CvTaskTable *table, const CvEvent *event);

/* `id` is interned, or NULL for the root. Returns NULL if there is no such row yet. */
const CvRow *cv_task_table_find(const CvTaskTable *table, const char *id);

void cv_task_table_clear(CvTaskTable *table);

/* Up to now, if it is still running. */
uint64_t cv_row_runtime_ms(const CvRow *row);

/* The same, up to `time_us`. */
uint64_t cv_row_runtime_until_ms(const CvRow *row, int64_t time_us);
