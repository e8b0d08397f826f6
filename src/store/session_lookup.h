/* Which stored session a name on the command line stands for. These calls block. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* To run or to delete, a prefix must be eight characters or more of an ID that covey made, since a
 * name such as "review" must not come to mean "review-2". */
typedef enum {
    CV_LOOKUP_TO_SEE,
    CV_LOOKUP_TO_RUN,
    CV_LOOKUP_TO_DELETE,
} CvLookupUse;

/* Returns the owned ID that `name` stands for. -1, -2 and so on count from the newest session of
 * the project that holds `directory` (NULL for the current one). Any other name is an ID or a
 * unique prefix, and is returned unchanged if no session has it. A project with no session may have
 * been moved, so it gets the sessions whose folder is gone, unless `use` is to delete. */
char *cv_session_lookup(const char *name, const char *directory, CvLookupUse use, GError **error);

/* Returns the owned folder in which the session last worked, or NULL if that cannot be read. */
char *cv_session_lookup_directory(const char *id);
