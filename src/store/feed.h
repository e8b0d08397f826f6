/* Delivers events to one listener, in order, at the pace that it can take.
 *
 * A feed queues nothing. It remembers the number of the next record that its listener needs, and
 * a listener that fell behind catches up from the store. */
#pragma once

#include "store/store.h"

typedef struct CvFeed CvFeed;

/* Returns an owned feed that starts at the first record. `store` and `listener` must outlive it.
 * `published` is the number of the last record so far, and `inherited` that of the last from an
 * earlier process, whose CV_EVENT_SESSION_FINISHED is left out. With no `store`, the feed must be
 * offered every record, and its listener must never be full. */
CvFeed *cv_feed_new(CvStore *store, CvListener *listener, uint64_t inherited, uint64_t published);

/* Offers the next record, or a delta. */
void cv_feed_offer(CvFeed *feed, CvEvent *event);

/* Tells the feed that its listener may have room again. */
void cv_feed_resume(CvFeed *feed);

/* Has `on_current` called each time that the feed has caught up from the store. */
void cv_feed_watch(CvFeed *feed, CvCallback on_current, void *user);

/* Whether the listener has had every record. */
bool cv_feed_is_current(const CvFeed *feed);

/* Nothing may still be scheduled on the loop. */
void cv_feed_free(CvFeed *feed);
