/* The shell commands that the balanced and restricted modes run without approval. */
#pragma once

#include <stdbool.h>

/* Whether `text` is one plain command, from a short list, that only reads. */
bool cv_shell_line_is_safe(const char *text);
