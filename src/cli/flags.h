/* Parses a command's flags, and prints its help, from one table. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Values are kept as the bytes given, whatever the locale. */
#define CV_FLAG_VALUE G_OPTION_ARG_FILENAME
#define CV_FLAG_VALUES G_OPTION_ARG_FILENAME_ARRAY

/* A command's flags, and the text around them in its help. The man page and completion are made
 * from that help: see help_page.h. */
typedef struct {
    const char *introduction;
    const GOptionEntry *flags; /* NULL if it has none */
    const char *closing;
} CvSyntax;

/* Fills in what the flags point to, and returns the owned operands. Returns NULL if the command is
 * not to run: with `error` for a mistake, and without once it has printed the help that was asked
 * for. The first argument is the command's name, for messages. */
char **cv_flags_parse(char **arguments, CvSyntax syntax, GError **error);

/* Each leaves its result as it is if `text` is NULL, as for a flag that was not given. */
bool cv_flag_parse_count(const char *flag, const char *text, size_t *count, GError **error);
bool cv_flag_parse_time(const char *flag, const char *text, uint64_t *time_ms, GError **error);

/* Returns an owned copy in which an argument such as -1 is an operand, and comes after the others.
 * Only for commands whose flags take no values. */
char **cv_flags_protect_numbers(char **arguments);
