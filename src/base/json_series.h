/* Parses a series of JSON texts, cheaply when one differs from a recent one only in its strings and
 * whole numbers.
 *
 * Nearly every event of a model's stream is an earlier one with another word or count in it.
 * Building a tree for each would be most of covey's work under load, so a few trees are kept and
 * patched. */
#pragma once

#include "base/json.h"

typedef struct CvJsonSeries CvJsonSeries;

/* Returns an owned series. */
CvJsonSeries *cv_json_series_new(void);

/* Returns what cv_json_parse would, but borrowed until the next call. Copy any part to keep it. */
const json_t *cv_json_series_parse(CvJsonSeries *series, const char *text, size_t length,
                                   GError **error);

/* After a parse that succeeded, returns the part of its tree that `find` picks, or NULL. `find` is
 * asked once for each form, so it must go only by keys and types. */
const json_t *cv_json_series_pick(CvJsonSeries *series, const json_t *(*find)(const json_t *tree));

void cv_json_series_free(CvJsonSeries *series);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvJsonSeries, cv_json_series_free)
