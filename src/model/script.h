/* A YAML file that plays a model, for demos and for testing a team offline.
 * docs/scripted-models.md has its format. */
#pragma once

#include "config/models.h"
#include "core/prompt.h"

typedef struct CvScript CvScript;

/* Returns the owned script that the agent's model names, or NULL if it cannot be read. Reports its
 * mistakes; a script with mistakes may only be freed. */
CvScript *cv_script_load(const CvModelConfig *model, const CvAgentConfig *agent,
                         CvDiagnostics *diagnostics);

/* Returns the owned step that answers `prompt`, with its placeholders filled in: an object with
 * any of say, call, fail and takes. It depends on nothing but the prompt. Fails if the script has
 * no such step, or a placeholder leads nowhere. */
json_t *cv_script_answer(const CvScript *script, const CvPrompt *prompt, GError **error);

/* Accepts NULL. */
void cv_script_free(CvScript *script);
