/* What the benchmark's model says, as Chat Completions events in HTTP chunks.
 *
 * Told "Go.", the model "lead" starts every worker in one reply, waits for them if it is offered
 * the tool, and says "done". Until it is told that, it answers with a text. The model "worker"
 * calls think, and then streams its text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int workers;
    int thoughts;        /* the calls of think that each makes */
    int thought_bytes;   /* of padding in each */
    int words_per_delta; /* of five characters */
    gboolean has_stamps; /* a delta is instead the microsecond of its sending */
} CvWorkload;

/* Appends the reply to the request `body`. Returns true if it is a text, which is left open for
 * cv_replies_append_delta and cv_replies_append_end. */
bool cv_replies_append(GString *out, const char *body, const CvWorkload *workload);

/* `workload` must be the same in every call, since the first delta is kept for reuse. */
void cv_replies_append_delta(GString *out, const CvWorkload *workload);

/* Appends the finish reason, the usage with `tokens` of output, and the end of the HTTP body. */
void cv_replies_append_end(GString *out, const char *reason, long tokens);
