/* Finds credentials by their look: tokens with a known prefix, JWTs and private keys. */
#pragma once

#define CV_REDACTED "[REDACTED]"

/* Returns an owned copy with each one replaced, or NULL if there is none. Valid JSON stays so. */
char *cv_redact(const char *text);
