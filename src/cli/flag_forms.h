/* The further ways in which Docker Agent lets a flag be written. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* After `arguments` have been parsed into `flags`: applies the value of each --switch=VALUE, splits
 * the lists of --model and --env-from-file, and looks for each --prompt-file. Blocks. */
bool cv_flag_forms_apply(char *const *arguments, const GOptionEntry *flags, GError **error);
