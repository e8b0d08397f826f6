/* The shell that runs the command lines of tools and hooks. */
#pragma once

/* $SHELL if it has POSIX quoting, else /bin/sh. Borrowed from the environment. */
const char *cv_shell_program(void);
