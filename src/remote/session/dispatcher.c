#include "remote/session/dispatcher.h"

#include "core/value_codec.h"
#include "remote/queue.h"
#include "remote/session/attempt.h"
#include "remote/session/remote_runner.h"
#include "runtime/task/progress.h"

enum {
    MAX_WARNINGS = 20
};

struct CvDispatcher {
    CvDispatch dispatch; /* first, so the handle converts back */
    CvListener tap;
    CvTree *tree;
    CvDispatchContext context;
    GHashTable *warnings; /* those already shown */
};

static void warn_once(CvDispatcher *dispatcher, const char *start, const char *rest)
{
    g_autofree char *text = g_strconcat(start, rest, NULL);

    if (g_hash_table_size(dispatcher->warnings) < MAX_WARNINGS &&
        g_hash_table_add(dispatcher->warnings, g_strdup(text)))
        cv_task_tell_user(dispatcher->tree->root, text);
}

/* Only the first worker to answer an offer gets an attempt, and keeps it until it is lost. */
static void route(const CvDispatchContext *context, const CvPacket *packet, const json_t *header)
{
    const char *attempt_id = cv_packet_attempt(header);
    const char *worker = cv_member_text(header, "from");
    bool is_frame = cv_packet_has_topic(packet, CV_TOPIC_FRAME);

    if (is_frame)
        cv_offers_take(context->offers, attempt_id, worker);

    const CvSessionAttempt *attempt = g_hash_table_lookup(context->by_attempt, attempt_id);

    if (attempt)
        cv_peer_channel_receive(attempt->channel, packet, header);
    else if (is_frame)
        cv_peer_channel_disown(context->bus, worker, attempt_id);
}

static void on_packet(const CvPacket *packet, void *user)
{
    CvDispatcher *dispatcher = user;

    if (cv_offers_receive(dispatcher->context.offers, packet) || !cv_peer_channel_is_packet(packet))
        return;

    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) header = cv_packet_read(packet, &error);

    if (header)
        route(&dispatcher->context, packet, header);
    else
        warn_once(dispatcher, "the queue brought ", error->message);
}

static void on_connection(bool is_up, void *user)
{
    CvDispatcher *dispatcher = user;
    g_autofree char *outage = g_strdup_printf("the queue at %s is out of reach; trying again",
                                              cv_bus_url(dispatcher->context.bus));

    cv_offers_note_connection(dispatcher->context.offers, is_up ? NULL : outage);
    cv_task_tell_user(dispatcher->tree->root, is_up ? "the queue is back" : outage);
}

static void on_problem(const char *text, bool is_final, void *user)
{
    CvDispatcher *dispatcher = user;

    warn_once(dispatcher, "the queue says: ", text);
    if (is_final)
        cv_offers_note_connection(dispatcher->context.offers,
                                  "the queue has closed the connection for good; end this run with "
                                  "SIGTERM, and resume it");
}

/* Each change of the rules or of the safety mode shows in the overview. */
static void on_event(CvListener *tap, CvEvent *event)
{
    CvDispatcher *dispatcher = G_STRUCT_MEMBER_P(tap, -G_STRUCT_OFFSET(CvDispatcher, tap));
    GHashTableIter iterator;
    void *attempt = NULL;

    if (event->type != CV_EVENT_OVERVIEW)
        return;
    g_hash_table_iter_init(&iterator, dispatcher->context.by_attempt);
    while (g_hash_table_iter_next(&iterator, NULL, &attempt))
        cv_session_attempt_send_rules(attempt);
}

static void open_context(CvDispatch *dispatch, CvTree *tree)
{
    static const CvBusHandler handler = {on_packet, on_connection, on_problem};
    CvDispatcher *dispatcher = (CvDispatcher *)dispatch;
    CvDispatchContext *context = &dispatcher->context;

    dispatcher->tree = tree;
    context->offers = cv_offers_new(context->bus, tree, context->lease_ms);
    cv_journal_tap(tree->journal, &dispatcher->tap);
    cv_bus_listen(context->bus, tree->tools.loop, &handler, dispatcher);
}

static CvRunner *new_runner(CvDispatch *dispatch, CvTask *task)
{
    return cv_remote_runner_new(&((CvDispatcher *)dispatch)->context, task);
}

static void close_context(CvDispatch *dispatch)
{
    CvDispatchContext *context = &((CvDispatcher *)dispatch)->context;

    cv_bus_unlisten(context->bus);
    g_clear_pointer(&context->offers, cv_offers_free);
}

CvDispatcher *cv_dispatcher_connect(const CvQueueAddress *address, uint64_t lease_ms,
                                    GError **error)
{
    CvBus *bus = cv_queue_connect(address, NULL, error);

    if (!bus)
        return NULL;

    CvDispatcher *dispatcher = g_new(CvDispatcher, 1);

    *dispatcher =
        (CvDispatcher){.dispatch = {open_context, new_runner, close_context},
                       .tap.on_event = on_event,
                       .context = {.bus = bus,
                                   .lease_ms = lease_ms,
                                   .by_attempt = g_hash_table_new(g_str_hash, g_str_equal),
                                   .by_task = g_hash_table_new(NULL, NULL)},
                       .warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return dispatcher;
}

CvDispatch *cv_dispatcher_handle(CvDispatcher *dispatcher)
{
    return dispatcher ? &dispatcher->dispatch : NULL;
}

void cv_dispatcher_free(CvDispatcher *dispatcher)
{
    if (!dispatcher)
        return;
    cv_bus_free(dispatcher->context.bus);
    g_hash_table_unref(dispatcher->context.by_attempt);
    g_hash_table_unref(dispatcher->context.by_task);
    g_hash_table_unref(dispatcher->warnings);
    g_free(dispatcher);
}
