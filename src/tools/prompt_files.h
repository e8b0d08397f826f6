/* The files, such as AGENTS.md, that `add_prompt_files` puts in a prompt. */
#pragma once

#include "policy/policy.h"

/* Returns the owned contents of the files called `names`: of each, the nearest from the resolved
 * `directory` upwards, and the one in the home folder. Files of those names up to `depth` levels
 * below are listed by path. Empty if there are none. A link to a file that the rules keep from
 * read_file is only named, and adds an owned string to `warnings`. Fails on one that exists and
 * cannot be read as text. Blocks. */
char *cv_prompt_files_read(const char *directory, const GPtrArray *names, int depth,
                           const CvPolicy *policy, GPtrArray *warnings, GError **error);
