/* What an agent may be told about where and when it runs. Each text is owned, valid UTF-8.
 * `directory` is absolute and resolved. These calls block. */
#pragma once

#include <glib.h>

/* The local date, without the time, so that a prompt stays the same all day. */
char *cv_environment_info_date(void);

/* The directory, whether it is in a git repository, the system and the shell. */
char *cv_environment_info_environment(const char *directory);
