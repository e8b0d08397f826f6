/* The settings of a team file that need the user's trust. A table lists what is harmless, so a key
 * that it does not know needs trust. */
#pragma once

#include "config/diagnostics.h"

typedef struct {
    char *name;  /* such as agents.root.hooks */
    char *value; /* JSON; of a text that reads variables, only the lines that do */
    int line;
} CvTrustSetting;

typedef struct {
    GArray *settings; /* CvTrustSetting, in file order; empty if the file is harmless */
    char *digest;     /* of `settings`, and of the other settings that restrict them */
} CvTrustSettings;

/* Returns the owned settings of the file at `path` and of all its flavors, or reports why it cannot
 * be read. Blocks. */
CvTrustSettings *cv_trust_settings_read(const char *path, CvDiagnostics *diagnostics);

void cv_trust_settings_free(CvTrustSettings *settings);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvTrustSettings, cv_trust_settings_free)
