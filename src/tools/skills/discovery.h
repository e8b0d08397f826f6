/* Finds the skills that an agent's `skills` asks for. */
#pragma once

#include "policy/policy.h"
#include "tools/skills/skill.h"

/* Reports what covey cannot do for the list `setting`, without looking at the disk. */
void cv_skills_check(const CvNode *setting, CvDiagnostics *diagnostics);

/* Returns an owned array of CvSkill in name order. A skill that is missing or cannot be read is a
 * warning. `directory` is absolute and resolved. Blocks. */
GPtrArray *cv_skills_discover(const CvNode *setting, const char *directory, const CvPolicy *policy,
                              CvDiagnostics *diagnostics);

/* The borrowed skill of that name, or NULL. */
const CvSkill *cv_skills_find(const GPtrArray *skills, const char *name);

/* Returns an owned array of their borrowed names. */
GPtrArray *cv_skills_names(const GPtrArray *skills);
