/* Splits a byte stream into server-sent events. Does no I/O. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct CvSse CvSse;

/* `data` is borrowed for the call, NUL-terminated and never empty. The callback must not feed or
 * free the splitter. */
typedef void (*CvSseFn)(const char *data, size_t length, void *user);

/* Returns an owned splitter. `user` is borrowed until it is freed. */
CvSse *cv_sse_new(size_t max_event_bytes, CvSseFn on_event, void *user);

/* Sends an event over the limit to `spill` instead of failing. Its bytes, field names included,
 * come in pieces that may be empty and are not NUL-terminated. A NULL piece ends the event. */
void cv_sse_spill_overflow(CvSse *sse, CvSseFn spill);

/* Reports each event that `bytes` completes and keeps the remainder. Fails on an event over the
 * limit; after a failure, only freeing is valid. */
bool cv_sse_feed(CvSse *sse, const char *bytes, size_t length, GError **error);

/* Returns the borrowed data of an unfinished last event, or else a bare JSON object that follows
 * the last event. Some servers put a final error there. Nothing may be fed afterwards. */
const char *cv_sse_remainder(CvSse *sse);

/* The borrowed name of the event that is being reported, or "". */
const char *cv_sse_name(const CvSse *sse);

/* The borrowed last ID that a complete event has set, or "". */
const char *cv_sse_last_id(const CvSse *sse);

/* The delay before reconnecting that the stream has asked for, or `fallback_ms`. */
uint64_t cv_sse_retry_ms(const CvSse *sse, uint64_t fallback_ms);

/* Accepts NULL. */
void cv_sse_free(CvSse *sse);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CvSse, cv_sse_free)
