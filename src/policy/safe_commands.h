/* The shell commands that only read, and what their arguments make them read. Does no I/O. */
#pragma once

#include "policy/shell_line.h"

/* What a program shows of the paths among its arguments. */
typedef enum {
    CV_SHOWS_NOTHING,
    CV_SHOWS_NAMES,
    CV_SHOWS_FILES,
    CV_SHOWS_TREES,   /* the files, and those below the folders */
    CV_SHOWS_PATCHES, /* what git has stored of them, or of any file if there is no path */
} CvShows;

/* An --include, --exclude or --exclude-dir of a search. */
typedef struct {
    char *pattern; /* for fnmatch, on a name */
    bool includes;
    bool is_for_files;
    bool is_for_folders;
} CvNameFilter;

/* What a command reads. In doubt, it assumes that more is read. The struct owns its arrays. */
typedef struct {
    CvShows shows;
    bool is_git;
    GPtrArray *paths; /* as written; some may be other text */
    guint revisions;  /* how many of them come before "--" */

    /* These say how the command walks a tree. */
    GArray *filters;    /* CvNameFilter, in their order */
    bool prefers_input; /* it names no path, and walks no folder if its input is a pipe */
    bool follows_links;
    bool skips_hidden;
    bool skips_ignored;
} CvReading;

/* Whether `text` is one plain command, from a short list, that only reads. This does not check that
 * the command may read the files that it names. */
bool cv_shell_line_is_safe(const char *text);

/* Whether the command is of that list, and no word could make it write or run something. */
bool cv_shell_command_is_safe(const CvShellCommand *command);

/* `words` are those of a command, with their wildcards expanded. Returns an owned description, or
 * NULL if the program is not of the list. */
CvReading *cv_reading_new(const GPtrArray *words);
void cv_reading_free(CvReading *reading);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvReading, cv_reading_free)
