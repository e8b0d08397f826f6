/* Whom a pipe on standard input is meant for. A command that reads one takes its data from all
 * others that share it, such as the `read` of a loop. */
#pragma once

#include <stdbool.h>

/* Whether `path` leads to standard input, as /dev/stdin does. */
bool cv_input_is_at(const char *path);

typedef enum {
    CV_INPUT_FOR_COVEY,
    CV_INPUT_FOR_LOOP,  /* a shell above covey takes lines from it */
    CV_INPUT_FOR_EITHER /* a shell above covey shares it, and may or may not read it */
} CvInputReader;

CvInputReader cv_input_reader(void);

/* Whether a command writes to it, which may take any time to print. Otherwise the program that
 * started covey holds it, and may never write. */
bool cv_input_has_producer(void);
