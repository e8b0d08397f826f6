/* The state of a session's tasks, rebuilt from its events. All text in it is printable. */
#pragma once

#include "core/event.h"

typedef struct {
    size_t number; /* from 1 in start order; 0 for the root */
    char *agent;
    char *title;
    char *activity; /* its latest tool call, or NULL while it writes */
    char *worker;   /* the last that it ran on, or NULL */
    CvStatus status;
    int64_t started_us;  /* 0 while it has not run */
    int64_t last_us;     /* of its last event */
    uint64_t runtime_ms; /* of the turns that have ended */
    CvUsage usage;
    CvContext context;
    size_t denials;
} CvRow;

typedef struct {
    GPtrArray *rows; /* the root's first, once there has been an event */
    GHashTable *by_id;
    size_t counts[CV_STATUS_COUNT]; /* of tasks, without the root */
    CvUsage total;
    json_t *unmerged; /* from a worktree's branch to what it holds */
} CvBoard;

void cv_board_init(CvBoard *board);

/* Returns the borrowed row that the event is about, brought up to date. */
const CvRow *cv_board_apply(CvBoard *board, const CvEvent *event);

void cv_board_clear(CvBoard *board);

/* Up to now, if it is still running. */
uint64_t cv_row_runtime_ms(const CvRow *row);

uint64_t cv_row_runtime_until_ms(const CvRow *row, int64_t time_us);
