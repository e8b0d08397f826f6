#include "store/feed.h"

#include <string.h>

enum {
    BYTES_PER_READ = 512 * 1024
};

struct CvFeed {
    CvStore *store;
    CvListener *listener;
    CvCallback on_current;
    void *user;
    uint64_t inherited;
    uint64_t delivered;
    uint64_t published;
    bool is_reading;
    GHashTable *text_given; /* by task: the bytes of its present message that were delivered */
};

CvFeed *cv_feed_new(CvStore *store, CvListener *listener, uint64_t inherited, uint64_t published)
{
    CvFeed *feed = g_new(CvFeed, 1);

    *feed = (CvFeed){.store = store,
                     .listener = listener,
                     .inherited = inherited,
                     .published = published,
                     .text_given = g_hash_table_new(NULL, NULL)};
    cv_feed_resume(feed);
    return feed;
}

bool cv_feed_is_current(const CvFeed *feed)
{
    return feed->delivered == feed->published;
}

static size_t text_given(const CvFeed *feed, const CvEvent *event)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(feed->text_given, event->task_id));
}

/* After one missed delta, the rest of that message is held back too, so the text has no holes. Text
 * that was already delivered is trimmed. */
static void deliver_delta(CvFeed *feed, const CvEvent *offered)
{
    CvEvent delta = *offered;
    size_t given = text_given(feed, &delta);
    size_t end = delta.delta.offset + delta.delta.length;

    if (delta.type == CV_EVENT_TEXT) {
        if (delta.delta.offset > given || end <= given)
            return;
        delta.delta.text += given - delta.delta.offset;
        delta.delta.length = end - given;
        delta.delta.offset = given;
        g_hash_table_insert(feed->text_given, (void *)delta.task_id, GSIZE_TO_POINTER(end));
    }
    feed->listener->on_event(feed->listener, &delta);
}

static void deliver_missed_text(CvFeed *feed, const CvEvent *record)
{
    CvEvent delta = {.type = CV_EVENT_TEXT,
                     .time_us = record->time_us,
                     .is_history = record->is_history,
                     .session_id = record->session_id,
                     .task_id = record->task_id,
                     .agent = record->agent,
                     .delta = {record->message->text, strlen(record->message->text)}};

    deliver_delta(feed, &delta);
}

static void deliver_record(CvFeed *feed, CvEvent *record)
{
    bool is_reply = record->type == CV_EVENT_MESSAGE && record->message->role == CV_ROLE_ASSISTANT;

    if (record->number != feed->delivered + 1 || record->number > feed->published ||
        feed->listener->is_full(feed->listener))
        return;
    if (record->number <= feed->inherited)
        record->is_history = true;
    if (is_reply)
        deliver_missed_text(feed, record);
    if (is_reply || record->type == CV_EVENT_RETRY || record->type == CV_EVENT_TASK_FINISHED ||
        record->type == CV_EVENT_TURN_ENDED || record->type == CV_EVENT_INTERRUPTED)
        g_hash_table_remove(feed->text_given, record->task_id);
    feed->delivered++;
    if (!record->is_history || record->type != CV_EVENT_SESSION_FINISHED)
        feed->listener->on_event(feed->listener, record);
}

void cv_feed_offer(CvFeed *feed, CvEvent *event)
{
    if (event->number > 0) {
        feed->published = event->number;
        deliver_record(feed, event);
    } else if (cv_feed_is_current(feed) && !feed->listener->is_full(feed->listener)) {
        deliver_delta(feed, event);
    }
}

static void on_read(const GPtrArray *records, const GError *error G_GNUC_UNUSED, void *user)
{
    CvFeed *feed = user;

    feed->is_reading = false;
    /* This happens only after the store has failed, and its lost records cannot be replayed. */
    if (records->len == 0)
        feed->delivered = feed->published;
    for (guint i = 0; i < records->len; i++)
        deliver_record(feed, records->pdata[i]);
    cv_feed_resume(feed);
    if (feed->on_current && cv_feed_is_current(feed))
        feed->on_current(feed->user);
}

void cv_feed_watch(CvFeed *feed, CvCallback on_current, void *user)
{
    feed->on_current = on_current;
    feed->user = user;
}

void cv_feed_resume(CvFeed *feed)
{
    if (feed->is_reading || cv_feed_is_current(feed) || feed->listener->is_full(feed->listener))
        return;
    feed->is_reading = true;
    feed->store->read(feed->store, (CvRecordQuery){.first = feed->delivered + 1}, BYTES_PER_READ,
                      on_read, feed);
}

void cv_feed_free(CvFeed *feed)
{
    g_hash_table_unref(feed->text_given);
    g_free(feed);
}
