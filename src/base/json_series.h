/* Parses a series of JSON texts, cheaply when one differs from the last only inside strings.
 *
 * Nearly every event of a model's stream is the one before it with another word in it. Building a
 * tree for each was most of covey's work under load, so the last tree is kept and patched. */
#pragma once

#include "base/json.h"

typedef struct CvJsonSeries CvJsonSeries;

CvJsonSeries *cv_json_series_new(void);

/* Gives just what cv_json_parse would, but borrowed until the next call: to keep any part of it,
 * copy that part. */
const json_t *cv_json_series_parse(CvJsonSeries *series, const char *text, size_t length,
                                   GError **error);

void cv_json_series_free(CvJsonSeries *series);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvJsonSeries, cv_json_series_free)
