#include "store/journal.h"

/* Records that commit together, and the callbacks that wait for them. */
typedef struct {
    GPtrArray *records;
    GPtrArray *waiters; /* CvSoon */
} Group;

struct CvJournal {
    CvStore *store;
    uint64_t inherited; /* the records of earlier processes */
    uint64_t appended;
    uint64_t published;
    Group open;
    Group committing; /* empty while the store is idle */
    CvSoon flush;
    GPtrArray *feeds;
    GSList *taps;
    bool has_failed;
    CvDoneFn on_failure;
    void *user;
};

static Group group_new(void)
{
    return (Group){cv_event_array_new(), g_ptr_array_new()};
}

static void group_clear(Group *group)
{
    g_ptr_array_unref(group->records);
    g_ptr_array_unref(group->waiters);
}

static void publish(CvJournal *journal, CvEvent *event)
{
    for (const GSList *link = journal->taps; link; link = link->next)
        ((CvListener *)link->data)->on_event(link->data, event);
    for (guint i = 0; i < journal->feeds->len; i++)
        cv_feed_offer(journal->feeds->pdata[i], event);
}

static void on_committed(const GError *error, void *user)
{
    CvJournal *journal = user;
    Group *group = &journal->committing;

    if (error) {
        journal->has_failed = true;
        journal->on_failure(error, journal->user);
    }
    for (guint i = 0; i < group->waiters->len; i++)
        cv_soon_schedule(group->waiters->pdata[i]);
    for (guint i = 0; i < group->records->len; i++) {
        journal->published++;
        publish(journal, group->records->pdata[i]);
    }
    g_ptr_array_set_size(group->records, 0);
    g_ptr_array_set_size(group->waiters, 0);
    if (journal->open.records->len > 0)
        cv_soon_schedule(&journal->flush);
}

static void flush(void *user)
{
    CvJournal *journal = user;
    Group emptied = journal->committing;

    if (emptied.records->len > 0 || journal->open.records->len == 0)
        return;
    journal->committing = journal->open;
    journal->open = emptied;
    if (journal->has_failed)
        on_committed(NULL, journal);
    else
        journal->store->commit(journal->store, journal->committing.records, on_committed, journal);
}

CvJournal *cv_journal_new(uv_loop_t *loop, CvStore *store, uint64_t stored, CvDoneFn on_failure,
                          void *user)
{
    CvJournal *journal = g_new(CvJournal, 1);

    *journal = (CvJournal){.store = store,
                           .inherited = stored,
                           .appended = stored,
                           .published = stored,
                           .open = group_new(),
                           .committing = group_new(),
                           .feeds = g_ptr_array_new_with_free_func((GDestroyNotify)cv_feed_free),
                           .on_failure = on_failure,
                           .user = user};
    cv_soon_init(&journal->flush, loop, flush, journal);
    return journal;
}

void cv_journal_append(CvJournal *journal, CvEvent *record)
{
    record->number = ++journal->appended;
    g_ptr_array_add(journal->open.records, record);
    cv_soon_schedule(&journal->flush);
}

void cv_journal_wait(CvJournal *journal, CvSoon *wake)
{
    if (journal->open.records->len > 0)
        g_ptr_array_add(journal->open.waiters, wake);
    else if (journal->committing.records->len > 0)
        g_ptr_array_add(journal->committing.waiters, wake);
    else
        cv_soon_schedule(wake);
}

uint64_t cv_journal_count(const CvJournal *journal)
{
    return journal->appended;
}

bool cv_journal_has_failed(const CvJournal *journal)
{
    return journal->has_failed;
}

void cv_journal_publish_delta(CvJournal *journal, CvEvent *delta)
{
    publish(journal, delta);
}

CvFeed *cv_journal_subscribe(CvJournal *journal, CvListener *listener)
{
    CvFeed *feed = cv_feed_new(journal->store, listener, journal->inherited, journal->published);

    g_ptr_array_add(journal->feeds, feed);
    return feed;
}

void cv_journal_tap(CvJournal *journal, CvListener *listener)
{
    journal->taps = g_slist_append(journal->taps, listener);
}

void cv_journal_free(CvJournal *journal)
{
    group_clear(&journal->open);
    group_clear(&journal->committing);
    g_ptr_array_unref(journal->feeds);
    g_slist_free(journal->taps);
    g_free(journal);
}
