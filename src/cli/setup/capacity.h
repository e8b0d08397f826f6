/* The flags that bound what one process does at once, which covey run, serve and worker share. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "core/session_limits.h"

/* Starts zeroed. It owns the texts, each of which is NULL unless its flag was given. */
typedef struct {
    char *max_parallel_text;
    char *max_harnesses_text;
    char *max_commands_text;
    char *idle_timeout_text;

    CvSessionLimits limits;
} CvCapacity;

/* Sets each number from its text, or to its default. */
bool cv_capacity_parse(CvCapacity *capacity, GError **error);

void cv_capacity_clear(CvCapacity *capacity);
