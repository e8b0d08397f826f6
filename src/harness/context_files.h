/* Context files are those, such as AGENTS.md, that a CLI puts in its prompt unasked. A link or an
 * import in one could show a file that the rules hide, so covey reads them in the CLI's place. */
#pragma once

#include "harness/driver.h"

/* Where one CLI looks. Lists end with NULL. A folder among the names stands for its .md files. */
struct CvContextFilePlaces {
    const char *choices[6];    /* the first that exists in each folder down to the working one */
    const char *extras[4];     /* each that exists there */
    bool starts_at_repository; /* not at "/"; with no checkout, only the working folder counts */

    /* This is the CLI's own folder, if disabling its search drops it too. `choices` apply there. */
    const char *user_variable; /* overrides `user_folder` */
    const char *user_folder;
    const char *user_extras[3];

    bool has_imports; /* "@path" in a context file includes that file */
};

/* Returns the owned text of the context files that the rules do not hide, followed by the job's
 * instruction, and puts a note on `launch` for each file that is left out. Blocks. */
char *cv_context_files_read(const CvContextFilePlaces *places, const CvHarnessJob *job,
                            CvLaunch *launch);

/* Whether the rules keep read_file from this context file, or it is a link to a file that lies
 * outside both the project and the folder `base`. Does no I/O. */
bool cv_context_file_hides(const CvHarnessJob *job, const char *base, const CvActionPath *path);

/* Does the same for an absolute `path`, which is not hidden if it does not exist. Blocks. */
bool cv_context_file_is_hidden(const CvHarnessJob *job, const char *base, const char *path);
