/* The command line, environment and private files of one harness process. These calls block. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct CvLaunch {
    GPtrArray *arguments; /* NULL-terminated; the program comes first */
    char **environment;   /* starts as covey's own without the model keys, and with PWD set */
    GPtrArray *own_names; /* NULL-terminated; see cv_launch_set_own_variable */
    GPtrArray *notes;     /* strings, for the task's receipt */
    char *scratch;        /* a private directory, or NULL until there is need of one */
} CvLaunch;

/* Returns an owned launch, which copies every string that it is given. */
CvLaunch *cv_launch_new(const char *program, const char *directory);

/* Appends the arguments up to the first NULL. */
void cv_launch_add(CvLaunch *launch, ...) G_GNUC_NULL_TERMINATED;

/* Appends both, unless `value` is NULL. */
void cv_launch_add_option(CvLaunch *launch, const char *flag, const char *value);

/* Appends FLAG=VALUE as one argument, so that no value can pass for a flag. */
void cv_launch_add_joined(CvLaunch *launch, const char *flag, const char *value);

/* Returns the owned folder of the user's settings: that which `variable` names, else `usual`. */
char *cv_launch_settings_folder(const CvLaunch *launch, const char *variable, const char *usual);

/* NULL unsets the variable. */
void cv_launch_set_variable(CvLaunch *launch, const char *name, const char *value);

/* Sets a variable, such as a key, that the driver must keep from the CLI's commands. Does nothing
 * if it is set already, or if `value` is NULL. */
void cv_launch_set_own_variable(CvLaunch *launch, const char *name, const char *value);

/* Writes a private file that lasts as long as the launch, and returns its owned path. */
char *cv_launch_write_file(CvLaunch *launch, const char *name, const char *content, GError **error);

/* Appends `flag` and the path of such a file. Does nothing if `content` is blank. */
bool cv_launch_add_file(CvLaunch *launch, const char *flag, const char *name, const char *content,
                        GError **error);

/* Adds a note for the user and the parent task, for example that a rule was not passed on. */
void cv_launch_note(CvLaunch *launch, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Also removes the scratch directory and the files directly in it. */
void cv_launch_free(CvLaunch *launch);
