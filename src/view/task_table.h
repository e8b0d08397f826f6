/* Builds the state of a session's tasks from its events. All text in the table is printable. */
#pragma once

#include "core/event.h"

typedef struct {
    size_t number; /* Tasks count from 1 in start order. The root is 0. */
    char *agent;
    char *title;
    char *activity; /* This names the running call or what the task waits for, or is NULL. */
    char *worker;   /* The task last ran on this worker. It may be NULL. */
    CvStatus status;
    int64_t started_us;  /* This is 0 before the task runs, and once it has ended. */
    int64_t last_us;     /* This is the time of the last event other than CV_EVENT_ENDING. */
    uint64_t runtime_ms; /* This counts the turns that have ended. */
    CvUsage usage;
    CvContext context;
    size_t denials;
} CvRow;

typedef struct {
    GPtrArray *rows;                /* The root's row is first, once there has been an event. */
    GHashTable *by_id;              /* The key is the address of an interned ID. */
    size_t counts[CV_STATUS_COUNT]; /* These count tasks, without the root. */
    CvUsage total;
    json_t *worktrees; /* This maps each branch to its latest details, which are not printable. */
} CvTaskTable;

void cv_task_table_init(CvTaskTable *table);

/* Returns the borrowed, updated row that the event is about. Rows last as long as the table. The
 * first event must be the root's, and a task's first event must be its CV_EVENT_TASK_STARTED. */
const CvRow *cv_task_table_apply(CvTaskTable *table, const CvEvent *event);

/* `id` is interned, or NULL for the root. Returns NULL if there is no such row yet. */
const CvRow *cv_task_table_find(const CvTaskTable *table, const char *id);

void cv_task_table_clear(CvTaskTable *table);

/* Returns the time up to now if the task is still running. */
uint64_t cv_row_runtime_ms(const CvRow *row);

/* Returns the same, up to `time_us`. */
uint64_t cv_row_runtime_until_ms(const CvRow *row, int64_t time_us);
