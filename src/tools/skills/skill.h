/* A skill: instructions that an agent reads when a request matches their description. */
#pragma once

#include "config/node.h"

typedef struct {
    char *name;
    char *description; /* one line */
    char *body;
    char *folder; /* absolute and resolved; NULL for a skill written in the team file */
    CvPosition position;
    bool is_forked;      /* runs as a task, apart from its caller's conversation */
    bool limits_tools;   /* as a task, it asks for fewer tools than its caller has */
    bool wants_more;     /* as a task, it asks for other toolsets or another model */
    bool is_only_manual; /* the user may name it, and the model is not told of it */
} CvSkill;

/* Returns the owned skill that `folder`/SKILL.md describes. Blocks. */
CvSkill *cv_skill_read(const char *folder, GError **error);

/* Returns the owned skill that an item of `skills` describes, or NULL if it describes none. */
CvSkill *cv_skill_from_node(const CvNode *node);

/* Returns whether the skill may be offered, and reports what covey cannot do for it. */
bool cv_skill_check(const CvSkill *skill, CvDiagnostics *diagnostics);

/* Returns the owned body, after a line that names the folder if it has one. */
char *cv_skill_text(const CvSkill *skill);

/* Returns the owned message that has an agent follow the skill. `request` may be empty. */
char *cv_skill_message(const CvSkill *skill, const char *request);

/* Accepts NULL. */
void cv_skill_free(CvSkill *skill);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvSkill, cv_skill_free)
