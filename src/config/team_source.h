/* Where a team comes from, and its document in the one form that the rest of covey reads. */
#pragma once

#include "config/user_settings.h"

/* The lists are NULL or NULL-terminated. */
typedef struct {
    const char *path; /* NULL for the built-in team */
    const char *const *flavors;
    const char *const *prompt_files; /* for every agent */
    const CvUserSettings *user;      /* or NULL; borrowed as long as the team */
} CvTeamSource;

/* The static name of the team file in the present directory, or NULL if there is none. */
const char *cv_team_source_find(void);

/* Whether the file has one of the names that covey looks for. */
bool cv_team_source_is_default(const char *path);

/* Returns an owned document that is checked against the key tables, with flavors, old keys and
 * shared groups applied. Returns NULL if no YAML could be read. */
CvDocument *cv_team_source_load(const CvTeamSource *source, CvDiagnostics *diagnostics);
