/* A finished task's receipt, as its parent's model reads it. Long lists are cut, with a count. */
#pragma once

#include "core/result.h"

#define CV_RECEIPT_HEADING "\n\n--- Receipt ---"

/* Whether the receipt says more than tokens and cost. */
bool cv_receipt_is_notable(const CvResult *result);

/* Appends a "--- Receipt ---" block after a blank line. */
void cv_receipt_append_text(GString *out, const CvResult *result);

/* Returns an owned object with the same facts. */
json_t *cv_receipt_to_json(const CvResult *result);

/* Appends a line with `label`, and the first of `texts` below it, as a receipt lists things. */
void cv_receipt_append_list(GString *out, const char *label, const json_t *texts);
