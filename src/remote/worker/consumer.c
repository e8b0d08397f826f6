#include "remote/worker/consumer.h"

#include <string.h>

#include "remote/queue.h"

/* The topics of the server's replies. Each is followed by the name of a lane. */
#define DECLARED_PREFIX "lane."
#define PULLED_PREFIX "pull."

enum {
    TICK_MS = 1000,
    STATUS_PULL_EXPIRED = 408,
};

/* In the order in which they are pulled from. */
static const CvLaneKind lane_kinds[] = {
    {.is_urgent = true, .needs_repository = true},
    {.is_urgent = true, .needs_repository = false},
    {.is_urgent = false, .needs_repository = true},
    {.is_urgent = false, .needs_repository = false},
};

struct CvIntake {
    const CvWorkshop *shop;
    const CvIntakeHandler *handler;
    void *user;
    GPtrArray *lanes; /* CvIntakeLane, in that order */
    CvSoon refill;
    CvTimer *tick;
    bool was_ready;
    char *refusal; /* the last that was logged, or NULL */
};

static uint64_t now_ms(const CvIntake *intake)
{
    return uv_now(intake->refill.loop);
}

static CvIntakeLane *find(const CvIntake *intake, const char *name)
{
    for (guint i = 0; name && i < intake->lanes->len; i++) {
        CvIntakeLane *lane = intake->lanes->pdata[i];

        if (strcmp(lane->name, name) == 0)
            return lane;
    }
    return NULL;
}

const CvIntakeLane *cv_intake_find(const CvIntake *intake, const char *name)
{
    return find(intake, name);
}

static void declare(const CvIntake *intake, CvIntakeLane *lane)
{
    g_autofree char *topic = g_strconcat(DECLARED_PREFIX, lane->name, NULL);

    lane->is_declared = false;
    lane->asked_ms = now_ms(intake);
    cv_queue_declare_lane(intake->shop->bus, lane->name, topic);
}

void cv_intake_declare(CvIntake *intake)
{
    cv_queue_declare(intake->shop->bus);
    for (guint i = 0; i < intake->lanes->len; i++)
        declare(intake, intake->lanes->pdata[i]);
}

static void refill(void *user)
{
    const CvIntake *intake = user;

    for (guint i = 0; i < intake->lanes->len; i++) {
        CvIntakeLane *lane = intake->lanes->pdata[i];

        if (lane->asked_ms > 0 || !intake->handler->has_room(lane->agent, intake->user))
            continue;

        g_autofree char *topic = g_strconcat(PULLED_PREFIX, lane->name, NULL);

        lane->asked_ms = now_ms(intake);
        cv_queue_pull(intake->shop->bus, lane->name, topic);
    }
}

void cv_intake_refill(CvIntake *intake)
{
    cv_soon_schedule(&intake->refill);
}

/* The server says nothing to a pull on a consumer that it no longer has. */
static void on_tick(void *user)
{
    CvIntake *intake = user;
    bool has_declared_stream = false;

    for (guint i = 0; i < intake->lanes->len; i++) {
        CvIntakeLane *lane = intake->lanes->pdata[i];
        uint64_t limit_ms = TICK_MS + (lane->is_declared ? CV_QUEUE_PULL_MS : 0);

        if (lane->asked_ms == 0 || now_ms(intake) - lane->asked_ms < limit_ms)
            continue;
        if (!has_declared_stream)
            cv_queue_declare(intake->shop->bus);
        has_declared_stream = true;
        declare(intake, lane);
    }
    cv_timer_start(intake->tick, TICK_MS);
}

static bool is_ready(const CvIntake *intake)
{
    for (guint i = 0; i < intake->lanes->len; i++) {
        if (!((const CvIntakeLane *)intake->lanes->pdata[i])->is_declared)
            return false;
    }
    return true;
}

static void note_declaration(CvIntake *intake, CvIntakeLane *lane, const CvPacket *packet)
{
    g_autofree char *refusal = cv_queue_find_refusal(packet);

    if (refusal && g_strcmp0(refusal, intake->refusal) != 0) {
        cv_workshop_log(intake->shop, "the queue refuses a consumer: %s; trying again", refusal);
        g_free(intake->refusal);
        intake->refusal = g_strdup(refusal);
    }
    if (refusal || lane->is_declared)
        return;
    lane->is_declared = true;
    lane->asked_ms = 0;
    if (!intake->was_ready && is_ready(intake)) {
        intake->was_ready = true;
        intake->handler->on_ready(intake->user);
    }
}

/* A pull is answered by a ticket, which is the worker's to take, or by a status. */
bool cv_intake_receive(CvIntake *intake, const CvPacket *packet)
{
    bool is_declaration = g_str_has_prefix(packet->topic, DECLARED_PREFIX);
    bool is_own = is_declaration || g_str_has_prefix(packet->topic, PULLED_PREFIX);
    CvIntakeLane *lane = is_own ? find(intake, strchr(packet->topic, '.') + 1)
                                : find(intake, cv_queue_lane_of(packet));
    bool ends_pull = !is_own || packet->status == STATUS_PULL_EXPIRED;

    if (!lane)
        return is_own;
    if (is_declaration)
        note_declaration(intake, lane, packet);
    else if (lane->is_declared && ends_pull)
        lane->asked_ms = 0;
    cv_intake_refill(intake);
    return is_own;
}

static void free_lane(void *data)
{
    g_free(((CvIntakeLane *)data)->name);
    g_free(data);
}

static void add_lanes(CvIntake *intake, const char *fingerprint, const GPtrArray *agents,
                      CvLaneKind kind)
{
    if (kind.needs_repository && !cv_worktree_site_check(&intake->shop->site, NULL))
        return;
    for (guint i = 0; i < agents->len; i++) {
        const CvAgent *agent = agents->pdata[i];
        CvIntakeLane lane = {.name = cv_lane_name(fingerprint, agent->config->name, kind),
                             .agent = agent,
                             .needs_repository = kind.needs_repository};

        g_ptr_array_add(intake->lanes, g_memdup2(&lane, sizeof lane));
    }
}

CvIntake *cv_intake_new(const CvWorkshop *shop, const char *fingerprint, const GPtrArray *agents,
                        const CvIntakeHandler *handler, void *user)
{
    CvIntake *intake = g_new(CvIntake, 1);

    *intake = (CvIntake){.shop = shop,
                         .handler = handler,
                         .user = user,
                         .lanes = g_ptr_array_new_with_free_func(free_lane),
                         .tick = cv_timer_new(shop->tools.loop, on_tick, intake)};
    cv_soon_init(&intake->refill, shop->tools.loop, refill, intake);
    for (size_t i = 0; i < G_N_ELEMENTS(lane_kinds); i++)
        add_lanes(intake, fingerprint, agents, lane_kinds[i]);
    cv_intake_declare(intake);
    cv_timer_start(intake->tick, TICK_MS);
    return intake;
}

void cv_intake_free(CvIntake *intake)
{
    cv_soon_cancel(&intake->refill);
    cv_timer_free(intake->tick);
    g_ptr_array_unref(intake->lanes);
    g_free(intake->refusal);
    g_free(intake);
}
