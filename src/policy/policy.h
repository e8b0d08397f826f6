/* The rule engine. One policy decides for every agent of a session, at every depth. */
#pragma once

#include "config/safety.h"
#include "policy/rule.h"
#include "policy/scope.h"

typedef struct CvPolicy CvPolicy;

typedef enum {
    CV_VERDICT_ALLOW,
    CV_VERDICT_ASK,
    CV_VERDICT_DENY,
} CvVerdict;

typedef struct {
    CvVerdict verdict;
    const char *rule; /* the borrowed text of the deny rule, if that is the reason */
    CvGuard guard;    /* of the file that is the reason for the verdict, if any */
} CvDecision;

/* Returns an owned policy with no rules. */
CvPolicy *cv_policy_new(CvSafety safety);

/* Takes `rule`. Call it only before any thread makes a query. */
void cv_policy_add(CvPolicy *policy, CvVerdict verdict, CvRule *rule);

/* Returns the borrowed scope, empty at first. Change it only before any thread makes a query. */
CvScope *cv_policy_scope(const CvPolicy *policy);

/* Each folder in `copies` is a copy of the folder `original`, and a path in it is judged as the
 * same path there. Both strings are copied, and may be NULL. Call it before any thread's query. */
void cv_policy_set_mirror(CvPolicy *policy, const char *copies, const char *original);

/* Returns the owned path that is judged in place of the absolute `path`. */
char *cv_policy_original_path(const CvPolicy *policy, const char *path);

/* Takes `rule` and adds it as an allow rule. Other threads may make queries meanwhile. */
void cv_policy_grant(CvPolicy *policy, CvRule *rule);
void cv_policy_set_safety(CvPolicy *policy, CvSafety safety);

/* Gives `policy` the rules and the mode of `successor`, which it takes. Other threads may make
 * queries meanwhile. */
void cv_policy_replace(CvPolicy *policy, CvPolicy *successor);

/* Applies deny rules, then allow rules, then ask rules, then the safety mode. The autonomous mode
 * says yes to every question and the restricted mode no. No mode allows a guarded file by itself,
 * and an allow rule must name a secret or protected file; see policy/scope.h. Does no I/O. */
CvDecision cv_policy_decide(const CvPolicy *policy, const CvAction *action);

/* Decides on one file of a command or a prompt, by the scope and the rules on paths. Rules on whole
 * tools and the strict mode are about calls, and so they forbid nothing here. */
CvDecision cv_policy_decide_file(const CvPolicy *policy, const char *directory,
                                 const CvFileUse *file);

/* Whether a file that `tool` found itself, as in a search, is hidden from it: by a deny or ask
 * rule, or because it is a secret. Other threads may call this, like every query here. */
bool cv_policy_hides(const CvPolicy *policy, const char *tool, const char *directory,
                     const char *resolved_path);

/* Whether a file that covey reads without a call, such as AGENTS.md, is a link to a file that needs
 * approval. A link may lead to any file below `base` except a secret. */
bool cv_policy_hides_link(const CvPolicy *policy, const char *directory, const char *base,
                          const CvActionPath *path);

/* Returns why the path of `action` is guarded, or CV_GUARD_NONE. It has at most one path. */
CvGuard cv_policy_guard(const CvPolicy *policy, const CvAction *action);

/* The borrowed text of a rule that could keep `tool` from only some files, or NULL. */
const char *cv_policy_find_path_denial(const CvPolicy *policy, const char *tool);

/* Returns the borrowed array of CvRule, for a CLI that must be given the rules and cannot ask. */
const GPtrArray *cv_policy_rules(const CvPolicy *policy, CvVerdict verdict);
CvSafety cv_policy_safety(const CvPolicy *policy);

/* Accepts NULL. */
void cv_policy_free(CvPolicy *policy);
