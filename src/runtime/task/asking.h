#pragma once

/* Whose calls the user is asked about. The calls of other tasks are denied. */
typedef enum {
    CV_ASKING_NOBODY,
    CV_ASKING_ROOT, /* and the tasks that it is blocked on */
    CV_ASKING_ALL,
} CvAsking;
