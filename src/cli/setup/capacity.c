#include "cli/setup/capacity.h"

#include <sys/resource.h>
#include <uv.h>

#include "cli/flags.h"

enum {
    DEFAULT_MAX_PARALLEL = 32,
    DEFAULT_MAX_HARNESSES = 4,
    DEFAULT_COMMANDS_PER_CORE = 4,
    /* Half are left for model requests, and a command needs up to four as it starts. */
    DESCRIPTORS_PER_COMMAND = 16,
    DEFAULT_IDLE_TIMEOUT_MS = 5 * 60 * 1000,
};

static bool parse_max_commands(CvCapacity *capacity, GError **error)
{
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    size_t wanted = (size_t)uv_available_parallelism() * DEFAULT_COMMANDS_PER_CORE;

    if (!cv_flag_parse_count("--max-commands", capacity->max_commands_text, &wanted, error))
        return false;
    getrlimit(RLIMIT_NOFILE, &files);
    capacity->limits.max_commands = CLAMP(files.rlim_cur / DESCRIPTORS_PER_COMMAND, 1, wanted);
    return true;
}

bool cv_capacity_parse(CvCapacity *capacity, GError **error)
{
    capacity->limits.max_parallel = DEFAULT_MAX_PARALLEL;
    capacity->limits.max_harnesses = DEFAULT_MAX_HARNESSES;
    capacity->limits.idle_timeout_ms = DEFAULT_IDLE_TIMEOUT_MS;
    return cv_flag_parse_time("--idle-timeout", capacity->idle_timeout_text,
                              &capacity->limits.idle_timeout_ms, error) &&
           cv_flag_parse_count("--max-parallel", capacity->max_parallel_text,
                               &capacity->limits.max_parallel, error) &&
           cv_flag_parse_count("--max-harnesses", capacity->max_harnesses_text,
                               &capacity->limits.max_harnesses, error) &&
           parse_max_commands(capacity, error);
}

void cv_capacity_clear(CvCapacity *capacity)
{
    g_free(capacity->max_parallel_text);
    g_free(capacity->max_harnesses_text);
    g_free(capacity->max_commands_text);
    g_free(capacity->idle_timeout_text);
}
