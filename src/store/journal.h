/* Every change to a session passes through the journal: commit, then act, then publish.
 *
 * Records are numbered as they are appended and committed in groups. Code that is about to act on a
 * record first waits for it with cv_journal_wait. */
#pragma once

#include "store/feed.h"

typedef struct CvJournal CvJournal;

/* Returns an owned journal; `store` must outlive it, and has `stored` records already. `on_failure`
 * runs at most once, if a commit fails, and before any waiter wakes: it must cancel whatever they
 * would go on to do. From then on records are published without being stored. */
CvJournal *cv_journal_new(uv_loop_t *loop, CvStore *store, uint64_t stored, CvDoneFn on_failure,
                          void *user);

/* Takes `record` and gives it its number. It may be read until the loop turns. */
void cv_journal_append(CvJournal *journal, CvEvent *record);

/* Schedules `wake` once every record appended so far is committed. It cannot be withdrawn. */
void cv_journal_wait(CvJournal *journal, CvSoon *wake);

/* The number of the last record appended. */
uint64_t cv_journal_count(const CvJournal *journal);

/* Whether a commit has failed, so that nothing more is stored. */
bool cv_journal_has_failed(const CvJournal *journal);

/* Passes a delta straight to the listeners. */
void cv_journal_publish_delta(CvJournal *journal, CvEvent *delta);

/* Returns a feed from the first record. The journal owns it, and `listener` must outlive both. */
CvFeed *cv_journal_subscribe(CvJournal *journal, CvListener *listener);

/* `listener` gets every event from now on, even when it is full, and before the feeds do. It must
 * outlive the journal. */
void cv_journal_tap(CvJournal *journal, CvListener *listener);

/* Nothing may still be scheduled on the loop. */
void cv_journal_free(CvJournal *journal);
