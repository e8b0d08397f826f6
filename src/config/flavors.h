/* The patches under `flavors`, which --flavor chooses. */
#pragma once

#include "config/document.h"

/* Merges each named patch into the document, in order. `names` is NULL or NULL-terminated. */
void cv_flavors_apply(CvDocument *document, const char *const *names, CvDiagnostics *diagnostics);
