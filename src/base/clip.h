/* Keeps the start and the end of a stream of any size, and counts what falls between. */
#pragma once

#include <glib.h>

#include "base/secrets.h"

typedef struct CvClip CvClip;

/* Returns an owned buffer whose text, if the stream is valid UTF-8, has at most `max_bytes`. That
 * must exceed the 80 bytes reserved for the line in the middle. `secrets` is NULL, or must outlive
 * the buffer. Secrets are masked before anything is cut, as a cut could leave half of a key. Text
 * that only looks like a credential is kept whole or left out whole. */
CvClip *cv_clip_new(size_t max_bytes, const CvSecrets *secrets);

void cv_clip_append(CvClip *clip, const char *bytes, size_t length);

/* Ends the stream. Returns what was kept as owned, valid UTF-8, with a line in the middle that says
 * how many bytes were left out. */
char *cv_clip_text(CvClip *clip);

/* Clips a complete string in the same way. */
char *cv_clip_string(const char *text, size_t max_bytes);

void cv_clip_free(CvClip *clip);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvClip, cv_clip_free)
