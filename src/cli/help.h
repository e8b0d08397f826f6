/* Prints the help of covey or of a command, for the terminal or for the man page. */
#pragma once

#include <stdio.h>

#include "cli/flags.h"

typedef struct {
    void (*text)(FILE *stream, const char *paragraphs);
    void (*entry)(FILE *stream, const char *term, const char *description, int columns);
} CvHelpFormat;

extern const CvHelpFormat cv_help_plain;

/* Prints the command's introduction, its subcommands, its flags and its closing text. */
void cv_help_print(FILE *stream, const CvSubcommand *command, const CvHelpFormat *format);

/* Returns the owned description of a flag, with its default. */
char *cv_help_describe(const CvFlag *flag);
