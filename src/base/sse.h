/* Splits a byte stream into server-sent events. Does no I/O. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct CvSse CvSse;

/* `data` is borrowed for the call, NUL-terminated and never empty. The callback must not feed or
 * free the splitter. */
typedef void (*CvSseFn)(const char *data, size_t length, void *user);

/* Returns an owned splitter. `user` is borrowed until it is freed. */
CvSse *cv_sse_new(size_t max_event_bytes, CvSseFn on_event, void *user);

/* Reports each event that `bytes` completes and keeps the remainder. Fails on an event over the
 * limit; after a failure, only freeing is valid. */
bool cv_sse_feed(CvSse *sse, const char *bytes, size_t length, GError **error);

/* The borrowed data of the event that the stream ended in, or its last line if it has no data.
 * Some servers put a final error there. Nothing may be fed afterwards. */
const char *cv_sse_remainder(CvSse *sse);

/* Accepts NULL. */
void cv_sse_free(CvSse *sse);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvSse, cv_sse_free)
