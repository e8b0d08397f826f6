/* Finds credentials by their look: tokens with a known prefix, JWTs and private keys. */
#pragma once

#include "base/span.h"

#define CV_REDACTED "[REDACTED]"

enum {
    /* Code that cuts text looks this far past the cut, so that it splits no credential. */
    CV_LONGEST_CREDENTIAL_BYTES = 32 * 1024
};

/* Adds each credential in `bytes`, which need not be text, to `spans` in order. */
void cv_redaction_find(const char *bytes, size_t length, GArray *spans);

/* Returns an owned copy with each credential masked, or NULL if it has none. JSON stays valid. */
char *cv_redact(const char *text);
