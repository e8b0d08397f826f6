#include "remote/session/offers.h"

#include <string.h>

#include "base/text.h"
#include "remote/queue.h"
#include "remote/session/worker_registry.h"
#include "runtime/task/progress.h"

/* The topics of replies to tickets. Each is followed by its offer's attempt. */
#define STORED_PREFIX "stored."
#define DECLINED_PREFIX "declined."

enum {
    TICK_MS = 1000,
    /* How long to wait for the preferred worker's answer, and for the server's receipt. */
    ANSWER_MS = 2000,
    REFUSAL_CHARACTERS = 200,
};

typedef enum {
    OFFER_WITH_FAVOURITE,
    OFFER_SENT, /* to the queue, which has yet to confirm it */
    OFFER_STORED,
} OfferState;

struct CvOffer {
    CvOfferOptions options;
    char *attempt_id;
    char *lane;
    OfferState state;
    uint64_t since_ms;
    const char *reason; /* interned: why it is shown to wait, or NULL */
    GList link;
};

struct CvOffers {
    CvBus *bus;
    CvTree *tree;
    uint64_t lease_ms;
    char *fingerprint;
    GQueue waiting; /* the oldest first */
    GHashTable *by_attempt;
    CvTimer *tick;
    CvWorkerRegistry registry;
    bool is_surveying;
    char *outage;     /* or NULL */
    char *refusal;    /* why the server refused the last ticket, or NULL */
    GHashTable *told; /* the reasons already shown to the user that still hold */
};

static uint64_t now_ms(const CvOffers *offers)
{
    return uv_now(offers->tree->tools.loop);
}

static json_t *make_ticket(const CvOffers *offers, const CvOffer *offer)
{
    return cv_packet_sign(offers->bus,
                          json_pack("{ss ss sI}", "attempt", offer->attempt_id, "lane", offer->lane,
                                    "lease_ms", (json_int_t)offers->lease_ms));
}

static void put(CvOffers *offers, CvOffer *offer)
{
    g_autofree char *topic = g_strconcat(STORED_PREFIX, offer->attempt_id, NULL);

    offer->state = OFFER_SENT;
    offer->since_ms = now_ms(offers);
    cv_queue_put(offers->bus, offer->lane, topic, make_ticket(offers, offer));
}

static void ask_favourite(CvOffers *offers, CvOffer *offer, const char *mailbox)
{
    g_autofree char *subject = g_strconcat(mailbox, ".", CV_TOPIC_TICKET, NULL);
    g_autofree char *topic = g_strconcat(DECLINED_PREFIX, offer->attempt_id, NULL);

    offer->state = OFFER_WITH_FAVOURITE;
    offer->since_ms = now_ms(offers);
    cv_bus_send_json(offers->bus, subject, topic, make_ticket(offers, offer));
}

static void show_reason(CvOffers *offers, CvOffer *offer, const char *reason)
{
    CvTask *task = offer->options.task;

    if (reason == offer->reason)
        return;
    offer->reason = reason;
    cv_task_note_activity(task, "waiting for a worker");
    cv_task_note_pause(task, reason);
    if (reason && g_hash_table_add(offers->told, (char *)reason)) {
        g_autofree char *text = g_strconcat("it is queued: ", reason, NULL);

        cv_task_tell_user(task, text);
    }
}

/* Returns an interned reason, or NULL if the workers are only busy. */
static const char *explain(const CvOffers *offers, const CvTask *task)
{
    if (offers->outage || offers->refusal)
        return g_intern_string(offers->outage ? offers->outage : offers->refusal);

    g_autofree char *reason = cv_worker_registry_explain(
        &offers->registry, offers->fingerprint, task->agent->config->name, task->worktree != NULL);

    return g_intern_string(reason);
}

static void show_reasons(CvOffers *offers)
{
    g_autoptr(GHashTable) by_lane = g_hash_table_new(g_str_hash, g_str_equal);

    for (const GList *link = offers->waiting.head; link; link = link->next) {
        CvOffer *offer = link->data;

        if (!g_hash_table_contains(by_lane, offer->lane))
            g_hash_table_insert(by_lane, offer->lane, (char *)explain(offers, offer->options.task));
        show_reason(offers, offer, g_hash_table_lookup(by_lane, offer->lane));
    }
}

static void put_overdue(CvOffers *offers)
{
    if (offers->refusal)
        cv_queue_declare(offers->bus);
    for (const GList *link = offers->waiting.head; link; link = link->next) {
        CvOffer *offer = link->data;
        uint64_t limit_ms = offer->state == OFFER_STORED ? CV_QUEUE_KEEP_MS : ANSWER_MS;

        if (now_ms(offers) - offer->since_ms >= limit_ms)
            put(offers, offer);
    }
}

/* One tick asks the workers, and the next reads their answers. */
static void on_tick(void *user)
{
    CvOffers *offers = user;

    if (offers->waiting.length == 0) {
        offers->is_surveying = false;
        cv_worker_registry_clear(&offers->registry);
        return;
    }
    if (!offers->outage)
        put_overdue(offers);
    if (offers->is_surveying)
        show_reasons(offers);
    else
        cv_worker_registry_survey(&offers->registry, offers->bus);
    offers->is_surveying = !offers->is_surveying;
    cv_timer_start(offers->tick, TICK_MS);
}

CvOffers *cv_offers_new(CvBus *bus, CvTree *tree, uint64_t lease_ms)
{
    CvOffers *offers = g_new(CvOffers, 1);

    *offers = (CvOffers){.bus = bus,
                         .tree = tree,
                         .lease_ms = lease_ms,
                         .fingerprint = cv_team_fingerprint(tree->root->agent->config->team),
                         .by_attempt = g_hash_table_new(g_str_hash, g_str_equal),
                         .tick = cv_timer_new(tree->tools.loop, on_tick, offers),
                         .told = g_hash_table_new(NULL, NULL)};
    return offers;
}

CvOffer *cv_offers_add(CvOffers *offers, const CvOfferOptions *options)
{
    CvTask *task = options->task;
    CvLaneKind kind = {.needs_repository = task->worktree != NULL, .is_urgent = options->is_urgent};
    CvOffer *offer = g_new(CvOffer, 1);

    *offer = (CvOffer){.options = *options,
                       .attempt_id = g_uuid_string_random(),
                       .lane = cv_lane_name(offers->fingerprint, task->agent->config->name, kind),
                       .link.data = offer};
    g_queue_push_tail_link(&offers->waiting, &offer->link);
    g_hash_table_insert(offers->by_attempt, offer->attempt_id, offer);
    cv_task_note_activity(task, "waiting for a worker");
    if (options->favourite)
        ask_favourite(offers, offer, options->favourite);
    else
        put(offers, offer);
    if (!cv_timer_is_running(offers->tick))
        cv_timer_start(offers->tick, TICK_MS);
    return offer;
}

/* The offer's ticket stays on the queue until a worker finds that the offer is gone. */
void cv_offers_withdraw(CvOffers *offers, CvOffer *offer)
{
    g_queue_unlink(&offers->waiting, &offer->link);
    g_hash_table_remove(offers->by_attempt, offer->attempt_id);
    g_free(offer->attempt_id);
    g_free(offer->lane);
    g_free(offer);
}

void cv_offers_take(CvOffers *offers, const char *attempt_id, const char *worker)
{
    CvOffer *offer = g_hash_table_lookup(offers->by_attempt, attempt_id);

    if (!offer)
        return;
    g_hash_table_remove(offers->told, offer->reason);
    show_reason(offers, offer, NULL);
    offer->options.on_taken(attempt_id, worker, offer->options.user);
    cv_offers_withdraw(offers, offer);
}

static void note_receipt(CvOffers *offers, CvOffer *offer, const CvPacket *packet)
{
    g_autofree char *refusal = cv_queue_find_refusal(packet);
    g_autofree char *line = refusal ? cv_text_one_line(refusal, REFUSAL_CHARACTERS) : NULL;

    g_free(offers->refusal);
    offers->refusal = line ? g_strconcat("the queue does not take it: ", line, NULL) : NULL;
    if (offer && !refusal)
        offer->state = OFFER_STORED;
}

static void note_declining(CvOffers *offers, CvOffer *offer)
{
    if (offer && offer->state == OFFER_WITH_FAVOURITE)
        put(offers, offer);
}

bool cv_offers_receive(CvOffers *offers, const CvPacket *packet)
{
    const char *dot = strchr(packet->topic, '.');
    CvOffer *offer = dot ? g_hash_table_lookup(offers->by_attempt, dot + 1) : NULL;

    if (g_str_has_prefix(packet->topic, STORED_PREFIX))
        note_receipt(offers, offer, packet);
    else if (g_str_has_prefix(packet->topic, DECLINED_PREFIX))
        note_declining(offers, offer);
    else if (cv_packet_has_topic(packet, CV_TOPIC_PROFILE))
        cv_worker_registry_note(&offers->registry, packet);
    else
        return false;
    return true;
}

/* A worker that reconnected first may have dropped the tickets of this unreachable session. */
void cv_offers_note_connection(CvOffers *offers, const char *outage)
{
    cv_text_assign(&offers->outage, outage);
    if (outage)
        return;
    offers->is_surveying = false;
    cv_queue_declare(offers->bus);
    for (const GList *link = offers->waiting.head; link; link = link->next)
        put(offers, link->data);
}

void cv_offers_free(CvOffers *offers)
{
    g_assert(offers->waiting.length == 0);
    cv_timer_free(offers->tick);
    cv_worker_registry_clear(&offers->registry);
    g_hash_table_unref(offers->by_attempt);
    g_hash_table_unref(offers->told);
    g_free(offers->fingerprint);
    g_free(offers->outage);
    g_free(offers->refusal);
    g_free(offers);
}
