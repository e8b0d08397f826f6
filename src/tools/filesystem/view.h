/* A file's bytes as a model sees them, with a mask for each secret and each byte that is not UTF-8.
 *
 * Reading, searching and editing all go by the view, so none of them can show a secret in pieces.
 * A secret of several lines has a mask on each, which keeps the numbers of the lines true. */
#pragma once

#include "base/span.h"
#include "tools/invocation.h"

#define CV_BAD_BYTE_MASK "\xEF\xBF\xBD"

typedef struct {
    const GString *bytes; /* borrowed */
    GArray *hidden;       /* of CvSpan, in order */
    bool is_utf8;
} CvView;

/* Returns a view, to be cleared, which lasts while `bytes` does not change. */
CvView cv_view_of(const CvInvocation *invocation, const GString *bytes);

/* Returns the owned text from byte `start` up to `end`. It is UTF-8 if they split no character. */
GString *cv_view_text(const CvView *view, size_t start, size_t end);

/* Maps `offset` in the view's whole text back to the file's bytes. Returns the span if the offset
 * is inside a mask, and otherwise an empty span with no mask. */
CvSpan cv_view_locate(const CvView *view, size_t offset);

bool cv_view_is_secret(const CvSpan *span);

void cv_view_clear(CvView *view);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CvView, cv_view_clear)
