/* The agents of a team, each joined to its model and tools or to its CLI. */
#pragma once

#include "harness/driver.h"
#include "hooks/hook_set.h"
#include "model/fallback_chain.h"
#include "tools/toolbox.h"

typedef enum {
    CV_AGENT_MODEL,
    CV_AGENT_HARNESS,  /* a coding CLI */
    CV_AGENT_EXTERNAL, /* an MCP host that takes the root's place */
} CvAgentKind;

typedef struct CvAgent {
    CvAgentKind kind;
    bool is_prepared; /* it is ready to run; see cv_roster_prepare */
    const CvAgentConfig *config;
    CvFallbackChain *fallback_chain; /* only a model has one */
    const CvDriver *driver;          /* only a coding CLI has one */
    CvToolbox *toolbox;
    CvHookSet *hooks;    /* or NULL */
    bool redacts;        /* text that looks like a credential is also masked */
    char *system_prompt; /* NULL until the agent is prepared */
} CvAgent;

typedef struct CvRoster CvRoster;

/* Returns an owned roster, and reports what is wrong with the team's models and toolsets. Needs no
 * keys, network or child processes. `team` and `toolsets` are borrowed as long as the roster. */
CvRoster *cv_roster_new(const CvTeam *team, const CvToolsetType *const *toolsets,
                        CvDiagnostics *diagnostics);

/* Makes `root` and every agent that it can reach ready to run, and reports what the environment
 * lacks for that. Adds all the team's keys to `secrets`. Only for a team with no mistakes. */
void cv_roster_prepare(CvRoster *roster, const char *root, const char *directory,
                       const CvPolicy *policy, CvSecrets *secrets, CvDiagnostics *diagnostics);

/* Prepares agents for a worker, which runs the agents in `names` and those that they hand off to.
 * Of the other agents it needs only the hooks. `setup` needs no agent or options. */
void cv_roster_prepare_some(CvRoster *roster, const GPtrArray *names, CvToolsetSetup setup,
                            CvDiagnostics *diagnostics);

/* Returns the borrowed agent, or NULL. */
const CvAgent *cv_roster_find(const CvRoster *roster, const char *name);

/* Gives the prepared agent `name` another model, from its next request on. If that fails, the agent
 * keeps its current model. */
bool cv_roster_set_model(CvRoster *roster, const char *name, const char *reference, GError **error);

/* Accepts NULL. */
void cv_roster_free(CvRoster *roster);
