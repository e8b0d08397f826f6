/* Splits a shell command line into the commands that it would run. Runs nothing.
 *
 * This is no full parser. It is exact for words, quotes and separators, which is all that an allow
 * rule may vouch for. It marks the rest, and still finds the commands inside it for deny rules. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *text;       /* as written, without redirections and with single spaces between words */
    GPtrArray *words; /* strings, without their quotes; at least one */
    bool is_piped;    /* it may read what an earlier command prints */
} CvShellCommand;

typedef struct {
    GPtrArray *commands; /* CvShellCommand, those inside substitutions too */
    /* It has a substitution, a subshell, a redirection to or from a file, a word that
     * bash or zsh evaluates, or a syntax error. */
    bool is_opaque;
    /* The shell will expand a variable, a wildcard or braces in some word. */
    bool has_expansion;
    /* It nests too deeply, so `commands` is incomplete. */
    bool is_too_deep;
} CvShellLine;

/* Returns an owned line, whatever `text` holds. */
CvShellLine *cv_shell_line_parse(const char *text);
void cv_shell_line_free(CvShellLine *line);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvShellLine, cv_shell_line_free)
