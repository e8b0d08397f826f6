/* A team file, checked against its key tables and with its references resolved.
 *
 * Everything here is borrowed from the team and never changes. What a provider, a toolset or a
 * permission rule means is for their own modules to check. */
#pragma once

#include "config/team_keys.h"
#include "config/team_source.h"

typedef struct CvTeam CvTeam;

typedef struct {
    const char *name;
    CvPosition position;
    char *description; /* these three are expanded, and never NULL */
    char *instruction;
    char *welcome_message;
    const CvTeam *team;
    const CvNode *node; /* its mapping */
    const char *model;  /* a reference, from the file or a flag; NULL if it has none */
    CvPosition model_position;
    const CvNode *harness;          /* its mapping, for an agent that has one in place of a model */
    const char *harness_model;      /* or NULL */
    const CvNode *ignored_toolsets; /* those of a harness, which brings its own tools */
    GPtrArray *sub_agents;          /* names of agents in this team, each once */
    bool lists_sub_agents;          /* even if none of them is usable */
    const CvNode *toolsets;         /* a list, or NULL */
    int max_iterations;             /* 0 for no limit */
    int max_identical_calls;
    bool readonly;
    bool is_external_root; /* it is a copy, for an MCP host that takes the agent's place */
    const CvNode *safety;  /* the mode of a session that has this agent as its root, or NULL */
} CvAgentConfig;

/* Returns an owned team, or NULL if the file cannot be read as YAML. A team with mistakes is
 * returned all the same, so that further checks can run; it must not be run. `model_overrides` is
 * NULL or a NULL-terminated list of "MODEL" and "AGENT=MODEL", borrowed as long as the team. */
CvTeam *cv_team_load(const CvTeamSource *source, const char *const *model_overrides,
                     CvDiagnostics *diagnostics);

size_t cv_team_agent_count(const CvTeam *team);
const CvAgentConfig *cv_team_agent_at(const CvTeam *team, size_t index);

/* The agent called `name`, or NULL. */
const CvAgentConfig *cv_team_find(const CvTeam *team, const char *name);

/* The agent called `name`; for NULL, the one called "root" or else the first. NULL if there is
 * none; an unknown name is reported as a mistake in --agent. */
const CvAgentConfig *cv_team_root(const CvTeam *team, const char *name, CvDiagnostics *diagnostics);

/* The borrowed name of what sets the user's models gateway, or NULL if there is none. */
const char *cv_team_gateway_source(const CvTeam *team);

/* The whole file, as cv_team_source_load gives it, and so without the user's settings. */
const CvNode *cv_team_document_root(const CvTeam *team);

/* The value of a top-level key, or NULL. */
const CvNode *cv_team_get(const CvTeam *team, const char *key);

/* Like cv_team_get, but returns NULL unless the value is a mapping. */
const CvNode *cv_team_get_map(const CvTeam *team, const char *key);

/* Accepts NULL. */
void cv_team_free(CvTeam *team);
