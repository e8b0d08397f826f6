/* One toolset of an agent, with the keys that every type has applied: `tools`, `readonly` and
 * `instruction`. It is a part of a toolbox. */
#pragma once

#include "tools/invocation.h"

typedef struct {
    const CvToolsetType *type;
    const CvAgentConfig *agent;
    const CvNode *options; /* NULL if implied */
    void *state;           /* NULL until it is prepared */

    /* Kept by the toolbox. */
    size_t tool_count;
    const char *clash; /* the first of its tool names that was already taken, or NULL */
} CvToolset;

/* Whether the agent gets `tool`. */
bool cv_toolset_offers(const CvToolset *toolset, const CvTool *tool);

/* Appends the toolset's instruction. This and the functions below need a prepared toolset. */
void cv_toolset_append_instruction(const CvToolset *toolset, GString *out);

/* `title` is borrowed; the other strings only until the loop turns. */
CvToolsetStatus cv_toolset_status(const CvToolset *toolset, const CvToolContext *context);

/* Adds an owned line to `warnings` for each reason why tools of a server are missing. */
void cv_toolset_add_warnings(const CvToolset *toolset, const CvToolContext *context,
                             GPtrArray *warnings);

void cv_toolset_free(CvToolset *toolset);
