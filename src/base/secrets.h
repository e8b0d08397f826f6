/* Keeps the values of API keys out of results, events and records. */
#pragma once

#include <glib.h>

#define CV_SECRET_MASK "[redacted]"

typedef struct CvSecrets CvSecrets;

/* Returns an owned, empty set. Any thread may mask with it while none adds to it. */
CvSecrets *cv_secrets_new(void);

/* Ignores NULL, and values under 8 bytes: those are placeholders such as "none" or "ollama", and
 * masking them would mangle ordinary text. */
void cv_secrets_add(CvSecrets *secrets, const char *value);

/* Returns an owned copy of `text` with each secret replaced by the mask. */
char *cv_secrets_mask(const CvSecrets *secrets, const char *text);

/* Masks a stream, where a secret may span pieces. Append each piece to `pending` and call this:
 * it masks in place and returns how many leading bytes are safe to pass on and erase. The rest
 * might begin a secret; it is safe once the stream has ended. `pending` may hold any bytes. */
size_t cv_secrets_mask_pending(const CvSecrets *secrets, GString *pending);

void cv_secrets_free(CvSecrets *secrets);
