/* Changes that the user makes to a session's rules. Each holds for every task from its next call.
 */
#pragma once

#include "runtime/task/task.h"

/* Adds allow rules, given as an array of texts. One that does not parse is passed over. */
void cv_tree_grant(CvTree *tree, json_t *rules);

void cv_tree_set_safety(CvTree *tree, CvSafety safety);

/* From the details of a stored CV_EVENT_SETTING. The mode and the model are for whoever starts the
 * session to restore, as its flags may overrule them. */
void cv_tree_restore_grants(CvTree *tree, const json_t *setting);
