/* An allow rule's path pattern in opencode's terms.
 *
 * opencode matches a path as it is spelled, relative to the root of the git checkout or else to
 * "/". Its patterns have "*" and "?", mind case, and have no escapes. */
#pragma once

#include "policy/rule.h"

/* Adds entries to `patterns`, an object from pattern to "allow" or "deny" in which the last match
 * wins. Fails with the reason, and adds nothing, if opencode would allow more than `condition`
 * does. Runs git, and reads the folder that the pattern names. */
bool cv_opencode_allow_path(json_t *patterns, const CvCondition *condition, const char *directory,
                            GError **error);

/* Ends such `patterns` with a denial of `pattern`, wherever that stood before. */
void cv_opencode_deny_path(json_t *patterns, const char *pattern);

/* Ends them with denials of all that is outside the checkout, and of its .git. */
void cv_opencode_keep_to_checkout(json_t *patterns);
