/* The rule engine. One policy decides for every agent of a session, at every depth. */
#pragma once

#include "config/team_keys.h"
#include "policy/rule.h"

typedef struct CvPolicy CvPolicy;

typedef enum {
    CV_VERDICT_ALLOW,
    CV_VERDICT_ASK,
    CV_VERDICT_DENY,
} CvVerdict;

typedef struct {
    CvVerdict verdict;
    const char *rule; /* the borrowed text of the deny rule, if that is the reason */
} CvDecision;

CvPolicy *cv_policy_new(CvSafety safety);

/* Takes `rule`. */
void cv_policy_add(CvPolicy *policy, CvVerdict verdict, CvRule *rule);

/* Deny rules, then allow rules, then ask rules, then the safety mode. The autonomous mode says yes
 * to every question and the restricted mode no. Does no I/O. */
CvDecision cv_policy_decide(const CvPolicy *policy, const CvAction *action);

/* Whether a deny rule keeps `tool` from a file that it came upon itself, as in a search. Reads
 * only deny rules, so other threads may call it once those are all added. */
bool cv_policy_hides(const CvPolicy *policy, const char *tool, const char *directory,
                     const char *resolved_path);

/* Returns the owned "--allow ..." flags, quoted for a shell, that would allow `action`. */
char *cv_policy_suggest_flags(const CvAction *action);

/* Accepts NULL. */
void cv_policy_free(CvPolicy *policy);
