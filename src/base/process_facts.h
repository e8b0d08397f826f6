/* What /proc says of another process. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Returns 0 if it is gone. */
pid_t cv_process_parent(pid_t process);

typedef struct {
    int64_t calls;
    int64_t bytes;
} CvProcessReads;

/* What its main thread has read since it was forked. Both are -1 if that cannot be learnt. */
CvProcessReads cv_process_reads(pid_t process);
