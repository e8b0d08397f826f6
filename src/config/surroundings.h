/* What an agent may be told about where and when it runs. Each text is owned, valid UTF-8.
 * `directory` is absolute and resolved. These calls block. */
#pragma once

#include <glib.h>

/* The local date, without the time, so that a prompt stays the same all day. */
char *cv_surroundings_date(void);

/* The directory, whether it is in a git repository, the system and the shell. */
char *cv_surroundings_environment(const char *directory);

/* The contents of the files called `names`: of each, the nearest from `directory` upwards, and the
 * one in the home folder. Files of those names up to `depth` levels below are listed by path.
 * Empty if there are none. Fails on one that exists and cannot be read as text. */
char *cv_surroundings_prompt_files(const char *directory, const GPtrArray *names, int depth,
                                   GError **error);

/* The owned top of the git checkout that holds `directory`, or NULL. */
char *cv_surroundings_checkout(const char *directory);
