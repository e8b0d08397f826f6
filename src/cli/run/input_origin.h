/* Finds out which process a pipe on standard input is meant for. A command that reads a pipe takes
 * the data from all others that share it, such as the `read` of a loop. */
#pragma once

#include <stdbool.h>

/* Returns whether `path` leads to standard input, as /dev/stdin does. */
bool cv_input_is_at(const char *path);

typedef enum {
    CV_INPUT_FOR_COVEY,
    CV_INPUT_FOR_LOOP,  /* A shell above covey reads lines from the pipe. */
    CV_INPUT_FOR_EITHER /* A shell above covey shares the pipe, and may read it. */
} CvInputReader;

CvInputReader cv_input_reader(void);

/* Returns whether a command writes to the pipe. Such a command may take any time to print.
 * Otherwise the program that started covey holds the pipe, and may never write. */
bool cv_input_has_producer(void);
