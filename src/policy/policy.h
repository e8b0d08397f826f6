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
    CvGuard guard;    /* of the file for whose sake it is not allowed, if that is the reason */
} CvDecision;

/* Returns an owned policy with no rules. */
CvPolicy *cv_policy_new(CvSafety safety);

/* Takes `rule`. Only before any thread makes a query. */
void cv_policy_add(CvPolicy *policy, CvVerdict verdict, CvRule *rule);

/* Borrowed, and empty at first. It may be changed only before any thread makes a query. */
CvScope *cv_policy_scope(const CvPolicy *policy);

/* Each folder in `copies` is a copy of the folder `original`, and a path in it is judged as the
 * same path there. Both are copied, and may be NULL. Only before any thread makes a query. */
void cv_policy_set_mirror(CvPolicy *policy, const char *copies, const char *original);

/* Returns the owned path as which the absolute `path` is judged. */
char *cv_policy_original_path(const CvPolicy *policy, const char *path);

/* These two may be used while other threads make queries. Takes `rule`, as an allow rule. */
void cv_policy_grant(CvPolicy *policy, CvRule *rule);
void cv_policy_set_safety(CvPolicy *policy, CvSafety safety);

/* Gives `policy` the rules and the mode of `successor`, which it takes. Other threads may make
 * queries meanwhile. */
void cv_policy_replace(CvPolicy *policy, CvPolicy *successor);

/* Deny rules, then allow rules, then ask rules, then the safety mode. The autonomous mode says yes
 * to every question and the restricted mode no. No mode allows a guarded file by itself, and an
 * allow rule must name a secret or a protected one; see policy/scope.h. Does no I/O. */
CvDecision cv_policy_decide(const CvPolicy *policy, const CvAction *action);

/* What the scope and the rules on paths say about one file of a command, or of a prompt. Rules on
 * whole tools and the strict mode are about calls, and so they forbid nothing here. */
CvDecision cv_policy_decide_file(const CvPolicy *policy, const char *directory,
                                 const CvFileUse *file);

/* Whether `tool` is kept from a file that it came upon itself, as in a search: by a deny or an ask
 * rule, or because it would show a secret. Like every query here, other threads may make it. */
bool cv_policy_hides(const CvPolicy *policy, const char *tool, const char *directory,
                     const char *resolved_path);

/* For a file that covey reads with no call, such as AGENTS.md: whether a link leads from it to a
 * file that needs approval. A link may lead anywhere below `base` but to a secret. */
bool cv_policy_hides_link(const CvPolicy *policy, const char *directory, const char *base,
                          const CvActionPath *path);

/* Why the path of `action`, which has at most one, is not an ordinary one. */
CvGuard cv_policy_guard(const CvPolicy *policy, const CvAction *action);

/* The borrowed text of a rule that could keep `tool` from only some files, or NULL. */
const char *cv_policy_find_path_denial(const CvPolicy *policy, const char *tool);

/* For a CLI that must be given the rules instead of asking. The borrowed array holds CvRule. */
const GPtrArray *cv_policy_rules(const CvPolicy *policy, CvVerdict verdict);
CvSafety cv_policy_safety(const CvPolicy *policy);

/* Accepts NULL. */
void cv_policy_free(CvPolicy *policy);
