#include "cli/capacity.h"

#include "cli/flags.h"

enum {
    DEFAULT_MAX_PARALLEL = 32,
    DEFAULT_MAX_HARNESSES = 4,
    DEFAULT_IDLE_TIMEOUT_MS = 5 * 60 * 1000,
};

bool cv_capacity_parse(CvCapacity *capacity, GError **error)
{
    capacity->max_parallel = DEFAULT_MAX_PARALLEL;
    capacity->max_harnesses = DEFAULT_MAX_HARNESSES;
    capacity->idle_timeout_ms = DEFAULT_IDLE_TIMEOUT_MS;
    return cv_flag_parse_time("--idle-timeout", capacity->idle_timeout_text,
                              &capacity->idle_timeout_ms, error) &&
           cv_flag_parse_count("--max-parallel", capacity->max_parallel_text,
                               &capacity->max_parallel, error) &&
           cv_flag_parse_count("--max-harnesses", capacity->max_harnesses_text,
                               &capacity->max_harnesses, error);
}

void cv_capacity_clear(CvCapacity *capacity)
{
    g_free(capacity->max_parallel_text);
    g_free(capacity->max_harnesses_text);
    g_free(capacity->idle_timeout_text);
}
