/* A harness's tool calls under covey's names, so that one set of rules covers every agent.
 *
 * A call is the JSON object {"tool": NAME, "arguments": {...}}. Drivers pass arrays of them,
 * because one action of a CLI, such as a patch, can be several of covey's. */
#pragma once

#include "policy/action.h"

/* Maps one of a CLI's tools to covey's. A table of these ends with a zeroed row. */
typedef struct {
    const char *theirs;
    const char *ours;
    /* Each pair is the CLI's name for a parameter and covey's. Other parameters keep their names. A
     * name paired with itself is dropped: the CLI would ignore it, so the rules must too. */
    const char *renames[3][2];
} CvToolName;

/* Returns an owned array of the one call. A tool that is not in `table` is taken to change things,
 * and keeps its name, after "unknown_" if covey has a file, shell or harmless tool of that name. A
 * tool that reads and has no path is given ".". `tool` and `arguments` may be NULL. */
json_t *cv_calls_translate(const CvToolName *table, const char *tool, const json_t *arguments);

/* Returns an owned call. Takes `arguments`, which may be NULL for none. */
json_t *cv_call_new(const char *tool, json_t *arguments);

/* Returns the call as the rules see it, with no paths yet. The result borrows from `call`. */
CvAction cv_call_action(const json_t *call, const char *directory);

/* The borrowed path that the call writes to, or NULL. */
const char *cv_call_written_path(const json_t *call);
