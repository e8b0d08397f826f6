/* Changes that the user makes to a session's rules. Each holds for every task from its next call.
 */
#pragma once

#include "runtime/tree.h"

/* Adds allow rules, given as an array of texts. */
void cv_tree_grant(CvTree *tree, const json_t *rules);

void cv_tree_set_safety(CvTree *tree, CvSafety safety);
