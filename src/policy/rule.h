/* One permission rule: TOOL[:ARGUMENT=PATTERN]...
 *
 * A rule is matched in two ways. An allow rule must cover an action: match all that it could do. A
 * deny or ask rule need only touch it: match anything that it might do. */
#pragma once

#include "policy/action.h"
#include "policy/shell_line.h"

/* The condition that keeps an allow rule for a command, such as "cat *", from guarded files. */
#define CV_READS_KEY "reads"
#define CV_READS_PROJECT "project"

typedef struct {
    char *key;
    char *pattern;
    /* The pattern as a path: with "./", "../" or "~/" made absolute, and then with the links in
     * its fixed leading part followed. */
    char *path_pattern;
    char *linked_pattern;
} CvCondition;

typedef struct {
    char *text;
    char *tool;         /* a pattern */
    GArray *conditions; /* CvCondition; all must hold */
} CvRule;

/* Returns an owned rule, or fails on one that is malformed or could never match. Relative paths in
 * it start from the absolute `directory`. Blocks. */
CvRule *cv_rule_parse(const char *text, const char *directory, GError **error);
void cv_rule_free(CvRule *rule);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvRule, cv_rule_free)

/* For allow rules. `action` has at most one path. For a shell action, `command` is the one command
 * of its line that is in question, or NULL to ask about the line as a whole. */
bool cv_rule_covers(const CvRule *rule, const CvAction *action, const CvShellCommand *command);

/* For deny and ask rules. `action` has at most one path. */
bool cv_rule_touches(const CvRule *rule, const CvAction *action);

/* Returns the owned text, on one line, of a rule that covers just the command and the path of
 * `action`, which has at most one path. */
char *cv_rule_suggest(const CvAction *action);

/* Whether a condition's key means the argument called `name`, which may be NULL. */
bool cv_rule_key_names(const char *key, const char *name);
