/* Fills a policy's scope from what is on the disk. These calls block. */
#pragma once

#include "policy/scope.h"
#include "runtime/team/roster.h"

/* Adds the project of `directory`, the user's skills, and the files that configure covey and the
 * coding CLIs. `team_file` may be NULL, and `env_files` is NULL or NULL-terminated. */
void cv_scope_fill(CvScope *scope, const char *directory, const char *team_file,
                   char *const *env_files);

/* Protects the files that git takes its settings and its hooks from. This runs git. */
void cv_scope_add_git_settings(CvScope *scope);

/* Protects the scripts that an agent's hooks and `post_edit` commands run from `directory`. */
void cv_scope_add_hook_scripts(CvScope *scope, const char *directory, const CvNode *agent);

/* Makes the folders of a prepared agent's skills readable. */
void cv_scope_add_skills(CvScope *scope, const CvAgent *agent);
