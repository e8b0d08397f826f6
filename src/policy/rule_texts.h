/* A policy's rules as JSON arrays of their texts, for another process to apply. */
#pragma once

#include "policy/policy.h"

/* "allow", "ask" or "deny". */
const char *cv_verdict_name(CvVerdict verdict);

/* Returns the owned array of the rules with that verdict. */
json_t *cv_rule_texts_list(const CvPolicy *policy, CvVerdict verdict);

/* Adds each of `texts`, as cv_rule_parse reads it. Fails at the first that is no rule. Blocks. */
bool cv_rule_texts_add(CvPolicy *policy, CvVerdict verdict, const json_t *texts,
                       const char *directory, GError **error);
