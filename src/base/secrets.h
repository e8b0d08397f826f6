/* Keeps the values of API keys out of results, events and records. */
#pragma once

#include <stdbool.h>

#include "base/span.h"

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

/* As cv_secrets_mask. With `redacts`, what only looks like a credential is replaced too. */
char *cv_secrets_scrub(const CvSecrets *secrets, const char *text, bool redacts);

/* Adds to `spans` what cv_secrets_scrub would replace in `bytes`, which need not be text. */
void cv_secrets_find(const CvSecrets *secrets, const char *bytes, size_t length, bool redacts,
                     GArray *spans);

/* Notes that text may hold a mask that was put there elsewhere, as by an earlier process. */
void cv_secrets_note_masking(const CvSecrets *secrets);

/* Returns the static mask in `text`, or NULL. Until something is masked, a mask is plain text. */
const char *cv_secrets_mask_in(const CvSecrets *secrets, const char *text);

void cv_secrets_free(CvSecrets *secrets);
