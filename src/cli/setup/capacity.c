#include "cli/setup/capacity.h"

#include <glib.h>
#include <sys/resource.h>
#include <uv.h>

enum {
    DEFAULT_COMMANDS_PER_CORE = 4,
    /* Half are left for model requests, and a command needs up to four as it starts. */
    DESCRIPTORS_PER_COMMAND = 16,
};

CvSessionLimits cv_capacity_fit(CvSessionLimits wanted)
{
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};

    if (wanted.max_commands == 0)
        wanted.max_commands = (size_t)uv_available_parallelism() * DEFAULT_COMMANDS_PER_CORE;
    getrlimit(RLIMIT_NOFILE, &files);
    wanted.max_commands = CLAMP(files.rlim_cur / DESCRIPTORS_PER_COMMAND, 1, wanted.max_commands);
    return wanted;
}
