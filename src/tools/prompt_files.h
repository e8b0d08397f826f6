/* The files, such as AGENTS.md, that `add_prompt_files` puts in a prompt. */
#pragma once

#include "policy/policy.h"

/* Returns the owned contents of the files called `names`, or "" if there are none. For each name,
 * it reads the nearest file from the resolved `directory` upwards, and the one in the home folder.
 * Such files up to `depth` levels below are listed by path. A link to a file that the rules keep
 * from read_file is only named, and adds an owned string to `warnings`. Fails on a file that exists
 * and cannot be read as text. Blocks. */
char *cv_prompt_files_read(const char *directory, const GPtrArray *names, int depth,
                           const CvPolicy *policy, GPtrArray *warnings, GError **error);
