/* Applies the user's changes to a session's rules. Each holds from every task's next call. */
#pragma once

#include "runtime/task/task.h"

/* Adds allow rules, given as an array of texts. A rule that does not parse is skipped. */
void cv_tree_grant(CvTree *tree, json_t *rules);

void cv_tree_set_safety(CvTree *tree, CvSafety safety);

/* Restores the grants in the details of a stored CV_EVENT_SETTING. The code that starts the session
 * restores the mode and the model, because its flags may override them. */
void cv_tree_restore_grants(CvTree *tree, const json_t *setting);
