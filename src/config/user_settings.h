/* The settings that the user keeps for Docker Agent, in ~/.config/cagent: see
 * docs/compatibility.md. These calls block. */
#pragma once

#include "config/document.h"

typedef struct CvUserSettings CvUserSettings;

/* Returns the owned path of a file in the settings folder, or of the folder if `name` is NULL. */
char *cv_user_settings_path(const char *name);

/* Sets the variables of that folder's .env that are not set yet. No child inherits them. Call it
 * before any thread starts. */
void cv_user_settings_read_env(CvDiagnostics *diagnostics);

/* Whether cv_user_settings_read_env set the variable. */
bool cv_user_settings_gave_variable(const char *name);

/* Returns the owned settings, which are empty if there are none. A file that cannot be read is an
 * error, as it may hold a deny rule. */
CvUserSettings *cv_user_settings_load(CvDiagnostics *diagnostics);

/* The borrowed value of a key under `settings`, or NULL. */
const CvNode *cv_user_settings_get(const CvUserSettings *settings, const char *key);

/* The borrowed name of the variable or file that sets a models gateway, or NULL if none does. */
const char *cv_user_settings_gateway_source(const CvUserSettings *settings);

/* Adds the user's hooks, providers and default model to a team's document, which borrows them. */
void cv_user_settings_merge(const CvUserSettings *settings, CvDocument *team);

/* Accepts NULL. */
void cv_user_settings_free(CvUserSettings *settings);
