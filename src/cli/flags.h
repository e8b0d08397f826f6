/* Parses a command's flags, and prints its help, from one table. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Values are kept as the bytes given, whatever the locale. */
#define CV_FLAG_VALUE G_OPTION_ARG_FILENAME
#define CV_FLAG_VALUES G_OPTION_ARG_FILENAME_ARRAY

/* Sets the owned `operands`, never to NULL, and `wants_help` for -h or --help. */
bool cv_flags_parse(char **arguments, const GOptionEntry *flags, char ***operands, bool *wants_help,
                    GError **error);

/* Each leaves its result as it is if `text` is NULL, as for a flag that was not given. */
bool cv_flag_parse_count(const char *flag, const char *text, size_t *count, GError **error);
bool cv_flag_parse_time(const char *flag, const char *text, uint64_t *time_ms, GError **error);

/* Returns an owned copy in which an argument such as -1 is an operand, and comes after the others.
 * Only for commands whose flags take no values. */
char **cv_flags_protect_numbers(char **arguments);

/* Prints `introduction`, the flags and `closing` on standard output. The man page and completion
 * read that: see help_page.h. */
void cv_flags_print_help(const char *introduction, const GOptionEntry *flags, const char *closing);
