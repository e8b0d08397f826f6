/* The flags that bound what one process does at once, which covey run, serve and worker share. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. It owns the texts, each of which is NULL unless its flag was given. */
typedef struct {
    char *max_parallel_text;
    char *max_harnesses_text;
    char *max_commands_text;
    char *idle_timeout_text;

    size_t max_parallel;
    size_t max_harnesses;
    size_t max_commands; /* lower than was asked if there are too few descriptors */
    uint64_t idle_timeout_ms;
} CvCapacity;

/* Sets each number from its text, or to its default. */
bool cv_capacity_parse(CvCapacity *capacity, GError **error);

void cv_capacity_clear(CvCapacity *capacity);
