/* Reads the keys that several toolsets have in common. */
#pragma once

#include "config/node.h"

/* Returns the owned path under `key` with its variables expanded, or a copy of `fallback`. */
char *cv_options_path(const CvNode *options, const char *key, const char *fallback,
                      CvDiagnostics *diagnostics);

/* The key `timeout`, which is in seconds. 0 counts as absent. */
uint64_t cv_options_timeout_ms(const CvNode *options, uint64_t fallback_seconds);
