#include "remote/worker/consumer.h"

#include <string.h>

#include "base/text.h"
#include "remote/queue.h"

/* The topics of the server's replies. Each is followed by the name of a lane. */
#define DECLARED_PREFIX "lane."
#define PULLED_PREFIX "pull."

enum {
    TICK_MS = 1000,
    STATUS_PULL_EXPIRED = 408,
};

/* The lanes are pulled from in this order. */
static const CvLaneKind lane_kinds[] = {
    {.is_urgent = true, .needs_repository = true},
    {.is_urgent = true, .needs_repository = false},
    {.is_urgent = false, .needs_repository = true},
    {.is_urgent = false, .needs_repository = false},
};

struct CvConsumer {
    const CvWorkerContext *context;
    const CvConsumerHandler *handler;
    void *user;
    GPtrArray *lanes; /* CvConsumerLane, in that order */
    CvSoon refill;
    CvTimer *tick;
    bool was_ready;
    char *refusal; /* the last that was logged, or NULL */
};

static uint64_t now_ms(const CvConsumer *consumer)
{
    return uv_now(consumer->refill.loop);
}

static CvConsumerLane *find(const CvConsumer *consumer, const char *name)
{
    for (guint i = 0; name && i < consumer->lanes->len; i++) {
        CvConsumerLane *lane = consumer->lanes->pdata[i];

        if (strcmp(lane->name, name) == 0)
            return lane;
    }
    return NULL;
}

const CvConsumerLane *cv_consumer_find(const CvConsumer *consumer, const char *name)
{
    return find(consumer, name);
}

static void declare(const CvConsumer *consumer, CvConsumerLane *lane)
{
    g_autofree char *topic = g_strconcat(DECLARED_PREFIX, lane->name, NULL);

    lane->is_declared = false;
    lane->asked_ms = now_ms(consumer);
    cv_queue_declare_lane(consumer->context->bus, lane->name, topic);
}

void cv_consumer_declare(CvConsumer *consumer)
{
    cv_queue_declare(consumer->context->bus);
    for (guint i = 0; i < consumer->lanes->len; i++)
        declare(consumer, consumer->lanes->pdata[i]);
}

static void refill(void *user)
{
    const CvConsumer *consumer = user;

    for (guint i = 0; i < consumer->lanes->len; i++) {
        CvConsumerLane *lane = consumer->lanes->pdata[i];

        if (lane->asked_ms > 0 || !consumer->handler->has_room(lane->agent, consumer->user))
            continue;

        g_autofree char *topic = g_strconcat(PULLED_PREFIX, lane->name, NULL);

        lane->asked_ms = now_ms(consumer);
        cv_queue_pull(consumer->context->bus, lane->name, topic);
    }
}

void cv_consumer_refill(CvConsumer *consumer)
{
    cv_soon_schedule(&consumer->refill);
}

/* The server does not answer a pull on a consumer that it no longer has. */
static void on_tick(void *user)
{
    CvConsumer *consumer = user;
    bool has_declared_stream = false;

    for (guint i = 0; i < consumer->lanes->len; i++) {
        CvConsumerLane *lane = consumer->lanes->pdata[i];
        uint64_t limit_ms = TICK_MS + (lane->is_declared ? CV_QUEUE_PULL_MS : 0);

        if (lane->asked_ms == 0 || now_ms(consumer) - lane->asked_ms < limit_ms)
            continue;
        if (!has_declared_stream)
            cv_queue_declare(consumer->context->bus);
        has_declared_stream = true;
        declare(consumer, lane);
    }
    cv_timer_start(consumer->tick, TICK_MS);
}

static bool is_ready(const CvConsumer *consumer)
{
    for (guint i = 0; i < consumer->lanes->len; i++) {
        if (!((const CvConsumerLane *)consumer->lanes->pdata[i])->is_declared)
            return false;
    }
    return true;
}

static void note_declaration(CvConsumer *consumer, CvConsumerLane *lane, const CvPacket *packet)
{
    g_autofree char *refusal = cv_queue_find_refusal(packet);

    if (refusal && g_strcmp0(refusal, consumer->refusal) != 0) {
        cv_worker_context_log(consumer->context, "the queue refuses a consumer: %s; trying again",
                              refusal);
        cv_text_assign(&consumer->refusal, refusal);
    }
    if (refusal || lane->is_declared)
        return;
    lane->is_declared = true;
    lane->asked_ms = 0;
    if (!consumer->was_ready && is_ready(consumer)) {
        consumer->was_ready = true;
        consumer->handler->on_ready(consumer->user);
    }
}

/* A pull is answered by a ticket, which is the worker's to take, or by a status. */
bool cv_consumer_receive(CvConsumer *consumer, const CvPacket *packet)
{
    bool is_declaration = g_str_has_prefix(packet->topic, DECLARED_PREFIX);
    bool is_own = is_declaration || g_str_has_prefix(packet->topic, PULLED_PREFIX);
    CvConsumerLane *lane = is_own ? find(consumer, strchr(packet->topic, '.') + 1)
                                  : find(consumer, cv_queue_lane_of(packet));
    bool ends_pull = !is_own || packet->status == STATUS_PULL_EXPIRED;

    if (!lane)
        return is_own;
    if (is_declaration)
        note_declaration(consumer, lane, packet);
    else if (lane->is_declared && ends_pull)
        lane->asked_ms = 0;
    cv_consumer_refill(consumer);
    return is_own;
}

static void free_lane(void *data)
{
    g_free(((CvConsumerLane *)data)->name);
    g_free(data);
}

static void add_lanes(CvConsumer *consumer, const char *fingerprint, const GPtrArray *agents,
                      CvLaneKind kind)
{
    if (kind.needs_repository && !cv_worktree_site_check(&consumer->context->site, NULL))
        return;
    for (guint i = 0; i < agents->len; i++) {
        const CvAgent *agent = agents->pdata[i];
        CvConsumerLane lane = {.name = cv_lane_name(fingerprint, agent->config->name, kind),
                               .agent = agent,
                               .needs_repository = kind.needs_repository};

        g_ptr_array_add(consumer->lanes, g_memdup2(&lane, sizeof lane));
    }
}

CvConsumer *cv_consumer_new(const CvWorkerContext *context, const char *fingerprint,
                            const GPtrArray *agents, const CvConsumerHandler *handler, void *user)
{
    CvConsumer *consumer = g_new(CvConsumer, 1);

    *consumer = (CvConsumer){.context = context,
                             .handler = handler,
                             .user = user,
                             .lanes = g_ptr_array_new_with_free_func(free_lane),
                             .tick = cv_timer_new(context->services.tools.loop, on_tick, consumer)};
    cv_soon_init(&consumer->refill, context->services.tools.loop, refill, consumer);
    for (size_t i = 0; i < G_N_ELEMENTS(lane_kinds); i++)
        add_lanes(consumer, fingerprint, agents, lane_kinds[i]);
    cv_consumer_declare(consumer);
    cv_timer_start(consumer->tick, TICK_MS);
    return consumer;
}

void cv_consumer_free(CvConsumer *consumer)
{
    cv_soon_cancel(&consumer->refill);
    cv_timer_free(consumer->tick);
    g_ptr_array_unref(consumer->lanes);
    g_free(consumer->refusal);
    g_free(consumer);
}
