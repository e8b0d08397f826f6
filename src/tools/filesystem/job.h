/* Runs the body of a file tool on a worker thread. */
#pragma once

#include <stdatomic.h>
#include <stdio.h>

#include "tools/invocation.h"

enum {
    CV_MAX_WHOLE_FILE_BYTES = 16 * 1024 * 1024
};

typedef struct CvFileJob CvFileJob;

typedef struct {
    CvTool tool; /* first, so the tool converts back */
    /* Writes its result to the job's `output`. On failure, the error follows what it wrote. */
    bool (*work)(CvFileJob *job, GError **error);
} CvFileTool;

/* Fills in the CvTool members that all file tools share. */
#define CV_FILE_TOOL(kind) .access = (kind), .is_ordered = true, .start = cv_file_job_start

struct CvFileJob {
    CvOp op; /* first, so the handle converts back */
    CvInvocation *invocation;
    const json_t *arguments;
    const char *path; /* the first or only one, resolved */
    GString *output;
    atomic_bool is_cancelled; /* long work checks this, and may end early */

    /* The remaining members are private to job.c. */
    CvOp *work;
    GError *error;
};

/* Finishes the call of a CvFileTool once its work, and then any post-edit command, has run. Jobs
 * that change files run one at a time. The functions below are for that work, on its thread. */
void cv_file_job_start(CvInvocation *invocation);

/* Returns an absolute path as the model sees it: relative, if it is in the working directory. */
const char *cv_file_job_name(const CvFileJob *job, const char *path);

/* Whether the job should stop adding to its output. */
bool cv_file_job_is_full(const CvFileJob *job);

/* Returns an owned stream of a regular file. A pipe or a device, which could block, is refused. */
FILE *cv_file_job_open(const CvFileJob *job, const char *path, GError **error);

/* Returns the owned content of a regular file of at most 16 MiB. */
GString *cv_file_job_read(const CvFileJob *job, const char *path, GError **error);
