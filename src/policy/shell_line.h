/* Splits a shell command line into the commands that it would run. Runs nothing.
 *
 * This is not a full parser. It is exact for words, quotes and separators, which is all that an
 * allow rule may cover. It flags any other syntax, but still finds its commands for deny rules. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* What the shell does to a word before it passes it on. */
typedef enum {
    CV_WORD_PLAIN,
    CV_WORD_WILDCARD, /* it has a *, ? or [, and none of them is quoted */
    CV_WORD_COMPUTED, /* it has a variable, a substitution, braces, or partly quoted wildcards */
} CvWordKind;

typedef struct {
    char *text;       /* as written, without redirections and with single spaces between words */
    GPtrArray *words; /* strings, without their quotes; at least one */
    GArray *kinds;    /* the CvWordKind of each word */
    bool is_piped;    /* it may read what an earlier command prints */
} CvShellCommand;

typedef struct {
    GPtrArray *commands; /* CvShellCommand, those inside substitutions too */
    GPtrArray *inputs;   /* the names of the files that it redirects from, and to */
    GPtrArray *outputs;
    /* The line has a substitution, a subshell, a redirection to or from a file, a word that bash or
     * zsh evaluates, or a syntax error. */
    bool is_opaque;
    /* The shell will expand a variable, a wildcard or braces in some word. */
    bool has_expansion;
    /* The line nests too deeply, so `commands` is incomplete. */
    bool is_too_deep;
} CvShellLine;

/* Returns an owned line, whatever `text` holds. */
CvShellLine *cv_shell_line_parse(const char *text);
void cv_shell_line_free(CvShellLine *line);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvShellLine, cv_shell_line_free)
