/* How much a session or a worker may do at once. The flags fill this in. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t max_parallel;
    size_t max_harnesses;
    size_t max_commands;
    size_t max_tasks; /* A worker ignores this limit. */
    uint64_t idle_timeout_ms;
} CvSessionLimits;
