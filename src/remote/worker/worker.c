#include "remote/worker/worker.h"

#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "core/value_codec.h"
#include "remote/queue.h"
#include "remote/worker/attempt.h"
#include "remote/worker/consumer.h"
#include "runtime/tools/tool_offer.h"
#include "tools/mcp/pool.h"

struct CvWorker {
    CvWorkerOptions options;
    CvWorkerContext context;
    char *fingerprint;
    CvConsumer *consumer;       /* NULL once it is closing */
    GHashTable *busy_models;    /* the attempts that count against max_parallel */
    GHashTable *busy_harnesses; /* and against max_harnesses */
    bool is_draining;
    bool was_refused;
    CvSoon step;
    CvSoon servers_stopped;
};

static GHashTable *busy_like(const CvWorker *worker, const CvAgent *agent)
{
    return agent->kind == CV_AGENT_HARNESS ? worker->busy_harnesses : worker->busy_models;
}

static bool has_room(const CvAgent *agent, void *user)
{
    const CvWorker *worker = user;
    size_t limit = agent->kind == CV_AGENT_HARNESS ? worker->options.limits.max_harnesses
                                                   : worker->options.limits.max_parallel;

    return !worker->is_draining && g_hash_table_size(busy_like(worker, agent)) < limit;
}

static void on_attempt_change(CvWorkerAttempt *attempt, void *user)
{
    CvWorker *worker = user;
    GHashTable *busy = busy_like(worker, cv_worker_attempt_agent(attempt));

    if (cv_worker_attempt_is_busy(attempt))
        g_hash_table_add(busy, attempt);
    else if (g_hash_table_remove(busy, attempt))
        cv_consumer_refill(worker->consumer);
    if (!cv_worker_attempt_is_over(attempt))
        return;
    g_hash_table_remove(worker->context.attempts, cv_worker_attempt_id(attempt));
    cv_worker_attempt_free(attempt);
    cv_soon_schedule(&worker->step);
}

static void start_attempt(CvWorker *worker, const json_t *header, const CvConsumerLane *lane,
                          const char *handle)
{
    int64_t lease_ms = cv_json_get_integer(header, "lease_ms", 0);
    CvWorkerAttemptTicket ticket = {.attempt_id = cv_packet_attempt(header),
                                    .session = cv_member_text(header, "from"),
                                    .handle = handle,
                                    .lease_ms =
                                        (uint64_t)CLAMP(lease_ms, CV_MIN_LEASE_MS, CV_MAX_LEASE_MS),
                                    .agent = lane->agent,
                                    .needs_repository = lane->needs_repository};
    CvWorkerAttempt *attempt =
        cv_worker_attempt_new(&worker->context, &ticket, on_attempt_change, worker);

    g_hash_table_insert(worker->context.attempts, (char *)cv_worker_attempt_id(attempt), attempt);
    on_attempt_change(attempt, worker);
}

static void take_queued_ticket(CvWorker *worker, const CvPacket *packet, const json_t *header)
{
    const CvConsumerLane *lane = cv_consumer_find(worker->consumer, cv_queue_lane_of(packet));

    if (lane && has_room(lane->agent, worker))
        start_attempt(worker, header, lane, packet->reply);
    else
        cv_queue_give_back(worker->context.bus, packet->reply);
}

/* Takes `fields`. The packet must have a subject to reply on. */
static void answer(const CvWorker *worker, const CvPacket *packet, json_t *fields)
{
    CvBus *bus = worker->context.bus;

    cv_bus_send_json(bus, packet->reply, NULL, cv_packet_sign(bus, fields));
}

/* A direct ticket continues work that began here, so it need not wait for room. The worker's slots
 * still limit its requests and processes. */
static void take_straight_ticket(CvWorker *worker, const CvPacket *packet, const json_t *header)
{
    const CvConsumerLane *lane =
        cv_consumer_find(worker->consumer, cv_json_get_text(header, "lane"));

    if (lane && !worker->is_draining)
        start_attempt(worker, header, lane, NULL);
    else if (packet->reply)
        answer(worker, packet, json_object());
}

static void route(CvWorker *worker, const CvPacket *packet, const json_t *header)
{
    const char *attempt_id = cv_packet_attempt(header);
    CvWorkerAttempt *attempt = g_hash_table_lookup(worker->context.attempts, attempt_id);
    bool is_queued = cv_queue_lane_of(packet) != NULL;

    if (attempt && cv_peer_channel_is_packet(packet))
        cv_worker_attempt_receive(attempt, packet, header);
    else if (attempt)
        cv_worker_attempt_note_ticket(attempt, is_queued ? packet->reply : NULL);
    else if (is_queued)
        take_queued_ticket(worker, packet, header);
    else if (cv_packet_has_topic(packet, CV_TOPIC_TICKET))
        take_straight_ticket(worker, packet, header);
    else if (cv_packet_has_topic(packet, CV_TOPIC_FRAME))
        cv_peer_channel_disown(worker->context.bus, cv_member_text(header, "from"), attempt_id);
}

static void take_attempt_packet(CvWorker *worker, const CvPacket *packet)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) header = cv_packet_read(packet, &error);

    if (header) {
        route(worker, packet, header);
        return;
    }
    cv_worker_context_log(&worker->context, "dropped %s", error->message);
    /* No session puts an unreadable ticket in this worker's lanes, so no task is lost with it. */
    if (cv_queue_lane_of(packet))
        cv_queue_remove(worker->context.bus, packet->reply);
}

/* Returns the worker's owned answer to a survey. */
static json_t *make_profile(const CvWorker *worker)
{
    const GPtrArray *names = worker->options.agents;
    json_t *agents = json_object();

    for (guint i = 0; i < names->len; i++)
        json_object_set_new(agents, names->pdata[i], json_true());
    return json_pack("{so ss so sb}", "name", cv_json_text(worker->context.name), "team",
                     worker->fingerprint, "agents", agents, "has_repository",
                     cv_worktree_site_check(&worker->context.site, NULL));
}

static void note_absence(const CvWorker *worker, const char *attempt_id)
{
    CvWorkerAttempt *attempt = g_hash_table_lookup(worker->context.attempts, attempt_id);

    if (attempt)
        cv_worker_attempt_note_absence(attempt);
}

static void on_packet(const CvPacket *packet, void *user)
{
    CvWorker *worker = user;

    if (cv_consumer_receive(worker->consumer, packet))
        return;
    if (strcmp(packet->subject, CV_SURVEY_SUBJECT) == 0) {
        if (packet->reply && !worker->is_draining)
            answer(worker, packet, make_profile(worker));
    } else if (g_str_has_prefix(packet->topic, CV_PEER_CHANNEL_ABSENCE_PREFIX)) {
        note_absence(worker, packet->topic + strlen(CV_PEER_CHANNEL_ABSENCE_PREFIX));
    } else if (cv_queue_lane_of(packet) || cv_peer_channel_is_packet(packet) ||
               cv_packet_has_topic(packet, CV_TOPIC_TICKET)) {
        take_attempt_packet(worker, packet);
    }
}

static void on_connection(bool is_up, void *user)
{
    CvWorker *worker = user;

    cv_worker_context_log(&worker->context, "the queue at %s is %s",
                          cv_bus_url(worker->context.bus),
                          is_up ? "back" : "out of reach; trying again");
    if (is_up)
        cv_consumer_declare(worker->consumer);
}

static void on_problem(const char *text, bool is_final, void *user)
{
    CvWorker *worker = user;

    cv_worker_context_log(&worker->context, "the queue %s: %s",
                          is_final ? "has closed the connection for good" : "says", text);
    worker->was_refused |= is_final;
    if (is_final)
        cv_worker_leave(worker);
}

static void on_ready(void *user)
{
    const CvWorker *worker = user;
    g_autofree char *agents = cv_names_join(worker->options.agents);

    cv_worker_context_log(&worker->context, "%s is ready at %s for: %s", worker->context.name,
                          cv_bus_url(worker->context.bus), agents);
}

static void on_servers_stopped(void *user)
{
    CvWorker *worker = user;

    g_clear_pointer(&worker->context.services.models.http, cv_http_free);
    g_clear_pointer(&worker->context.services.limiters, cv_limiters_free);
    worker->options.on_closed(worker->options.user);
}

static void close_if_done(void *user)
{
    CvWorker *worker = user;

    if (!worker->is_draining || !worker->consumer ||
        g_hash_table_size(worker->context.attempts) > 0)
        return;
    cv_bus_unlisten(worker->context.bus);
    g_clear_pointer(&worker->consumer, cv_consumer_free);
    cv_mcp_pool_close(worker->context.services.tools.servers, &worker->servers_stopped);
}

static void equip(CvWorkerContext *context, uv_loop_t *loop, const CvWorkerOptions *options)
{
    *context = (CvWorkerContext){
        .bus = options->bus,
        .name = options->name,
        .roster = options->roster,
        .rules = options->rules,
        .attempts = g_hash_table_new(g_str_hash, g_str_equal),
        .leftovers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                           (GDestroyNotify)cv_worktree_free),
        .log = options->log,
    };
    cv_services_init(&context->services, loop, options->rules.directory, options->secrets,
                     options->limits);
    context->services.limiters = cv_limiters_new(loop, options->limits.max_parallel);
    context->services.tool_socket_type = options->tool_socket_type;
    cv_worktree_site_init(&context->site, options->rules.directory);
    cv_tool_offer_narrow_team(options->team,
                              (CvOfferSetting){.roster = options->roster,
                                               .has_repository = context->site.repository != NULL,
                                               .has_user = true});
}

CvWorker *cv_worker_new(uv_loop_t *loop, const CvWorkerOptions *options)
{
    static const CvBusHandler bus_handler = {on_packet, on_connection, on_problem};
    static const CvConsumerHandler consumer_handler = {has_room, on_ready};
    CvWorker *worker = g_new(CvWorker, 1);
    g_autoptr(GPtrArray) agents = g_ptr_array_new();

    *worker = (CvWorker){.options = *options,
                         .fingerprint = cv_team_fingerprint(options->team),
                         .busy_models = g_hash_table_new(NULL, NULL),
                         .busy_harnesses = g_hash_table_new(NULL, NULL)};
    equip(&worker->context, loop, options);
    for (guint i = 0; i < options->agents->len; i++)
        g_ptr_array_add(agents, (void *)cv_roster_find(options->roster, options->agents->pdata[i]));
    cv_soon_init(&worker->step, loop, close_if_done, worker);
    cv_soon_init(&worker->servers_stopped, loop, on_servers_stopped, worker);
    worker->consumer =
        cv_consumer_new(&worker->context, worker->fingerprint, agents, &consumer_handler, worker);
    cv_bus_listen(options->bus, loop, &bus_handler, worker);
    return worker;
}

void cv_worker_drain(CvWorker *worker)
{
    guint count = g_hash_table_size(worker->context.attempts);

    if (!worker->is_draining)
        cv_worker_context_log(&worker->context, "%s takes no more tasks, and has %u under way",
                              worker->context.name, count);
    worker->is_draining = true;
    cv_soon_schedule(&worker->step);
}

void cv_worker_leave(CvWorker *worker)
{
    GHashTableIter iterator;
    void *attempt = NULL;

    cv_worker_drain(worker);
    g_hash_table_iter_init(&iterator, worker->context.attempts);
    while (g_hash_table_iter_next(&iterator, NULL, &attempt))
        cv_worker_attempt_abandon(attempt);
}

bool cv_worker_was_refused(const CvWorker *worker)
{
    return worker->was_refused;
}

void cv_worker_free(CvWorker *worker)
{
    cv_mcp_pool_free(worker->context.services.tools.servers);
    cv_worktree_site_clear(&worker->context.site);
    g_hash_table_unref(worker->context.attempts);
    g_hash_table_unref(worker->context.leftovers);
    g_hash_table_unref(worker->busy_models);
    g_hash_table_unref(worker->busy_harnesses);
    g_free(worker->fingerprint);
    g_free(worker);
}
