#include "io/shell_program.h"

#include <glib.h>

/* Rules read a line by POSIX quoting, so a shell with other quoting, like fish, is not used. */
const char *cv_shell_program(void)
{
    static const char *const known[] = {"bash", "dash", "ksh", "sh", "zsh", NULL};
    const char *shell = g_getenv("SHELL");
    g_autofree char *name = g_path_get_basename(shell ? shell : "");

    return g_strv_contains(known, name) ? shell : "/bin/sh";
}
