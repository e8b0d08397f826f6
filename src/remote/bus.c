#include "remote/bus.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "remote/login.h"

#define MAILBOX_PREFIX "covey.to."

enum {
    TIMEOUT_MS = 5000,
    RECONNECT_MS = 200,
    PING_MS = 2000,
    FAREWELL_MS = 1000,
    RECONNECT_FOR_EVER = -1,
};

typedef enum {
    ARRIVAL_MESSAGE,
    ARRIVAL_UP,
    ARRIVAL_DOWN,
    ARRIVAL_PROBLEM,
    ARRIVAL_CLOSED,
} ArrivalKind;

/* This is a copy, because a libnats message cannot be freed once libnats has closed. */
typedef struct {
    ArrivalKind kind;
    char *subject;
    char *reply;
    int status;
    GString *bytes;
    char *problem;
} Arrival;

/* A queued message. One with no subject tells the sending thread to end. */
typedef struct {
    char *subject;
    char *reply;
    GString *bytes;
} Departure;

struct CvBus {
    char *url;
    char *mailbox;
    size_t max_bytes;
    natsConnection *connection;
    natsSubscription *own;
    natsSubscription *broadcast;
    int deliverer_count; /* libnats runs a thread for each subscription */
    uv_sem_t ended_deliverers;

    GThread *sender;
    GAsyncQueue *departures;
    atomic_bool is_closing;

    GAsyncQueue *arrivals; /* its lock guards `wakeup` too */
    uv_async_t *wakeup;    /* wakes the loop; NULL while nobody listens */
    const CvBusHandler *handler;
    void *user;
};

static void free_arrival(void *data)
{
    Arrival *arrival = data;

    if (arrival->bytes)
        g_string_free(arrival->bytes, TRUE);
    g_free(arrival->subject);
    g_free(arrival->reply);
    g_free(arrival->problem);
    g_free(arrival);
}

static void free_departure(Departure *departure)
{
    g_free(departure->subject);
    g_free(departure->reply);
    g_string_free(departure->bytes, TRUE);
    g_free(departure);
}

/* This and the callbacks after it run on the threads of libnats. */
static void arrive(CvBus *bus, Arrival arrival)
{
    g_async_queue_lock(bus->arrivals);
    g_async_queue_push_unlocked(bus->arrivals, g_memdup2(&arrival, sizeof arrival));
    if (bus->wakeup)
        uv_async_send(bus->wakeup);
    g_async_queue_unlock(bus->arrivals);
}

static void on_message(natsConnection *connection G_GNUC_UNUSED,
                       natsSubscription *subscription G_GNUC_UNUSED, natsMsg *message, void *bus)
{
    const char *status = NULL;
    Arrival arrival = {
        .kind = ARRIVAL_MESSAGE,
        .subject = g_strdup(natsMsg_GetSubject(message)),
        .reply = g_strdup(natsMsg_GetReply(message)),
        .bytes = g_string_new_len(natsMsg_GetData(message), natsMsg_GetDataLength(message))};

    if (arrival.bytes->len == 0 && natsMsgHeader_Get(message, "Status", &status) == NATS_OK)
        arrival.status = (int)strtol(status, NULL, 10);
    natsMsg_Destroy(message);
    arrive(bus, arrival);
}

static void on_up(natsConnection *connection G_GNUC_UNUSED, void *bus)
{
    arrive(bus, (Arrival){.kind = ARRIVAL_UP});
}

static void on_down(natsConnection *connection G_GNUC_UNUSED, void *bus)
{
    arrive(bus, (Arrival){.kind = ARRIVAL_DOWN});
}

static char *last_error(natsConnection *connection)
{
    const char *text = NULL;

    natsConnection_GetLastError(connection, &text);
    return g_utf8_make_valid(text ? text : "", -1);
}

static void on_closed(natsConnection *connection, void *bus)
{
    arrive(bus, (Arrival){.kind = ARRIVAL_CLOSED, .problem = last_error(connection)});
}

static void on_error(natsConnection *connection, natsSubscription *subscription G_GNUC_UNUSED,
                     natsStatus status G_GNUC_UNUSED, void *bus)
{
    arrive(bus, (Arrival){.kind = ARRIVAL_PROBLEM, .problem = last_error(connection)});
}

static void on_deliverer_ended(void *user)
{
    CvBus *bus = user;

    uv_sem_post(&bus->ended_deliverers);
}

/* The thread still holds its subscription here and cannot be joined, so watch for its exit. */
static void on_last_delivery(void *bus)
{
    static GPrivate ending = G_PRIVATE_INIT(on_deliverer_ended);

    g_private_set(&ending, bus);
}

static bool publish(natsConnection *connection, const Departure *departure)
{
    const GString *bytes = departure->bytes;

    if (natsConnection_Status(connection) != NATS_CONN_STATUS_CONNECTED)
        return false;
    if (!departure->reply)
        return natsConnection_Publish(connection, departure->subject, bytes->str,
                                      (int)bytes->len) == NATS_OK;
    return natsConnection_PublishRequest(connection, departure->subject, departure->reply,
                                         bytes->str, (int)bytes->len) == NATS_OK;
}

/* Each write to a stuck server takes the whole timeout, so closing waits for only one write. */
static void *send_in_thread(void *user)
{
    CvBus *bus = user;
    bool has_given_up = false;

    for (;;) {
        Departure *next = g_async_queue_pop(bus->departures);

        if (!next->subject)
            break;
        if (!has_given_up && !publish(bus->connection, next))
            has_given_up = bus->is_closing;
        free_departure(next);
    }
    if (!has_given_up && natsConnection_Status(bus->connection) == NATS_CONN_STATUS_CONNECTED)
        natsConnection_FlushTimeout(bus->connection, FAREWELL_MS);
    nats_ReleaseThreadMemory();
    return NULL;
}

static natsOptions *new_options(CvBus *bus)
{
    natsOptions *options = NULL;

    if (natsOptions_Create(&options) != NATS_OK)
        g_error("libnats could not start");
    natsOptions_SetName(options, "covey");
    natsOptions_SetTimeout(options, TIMEOUT_MS);
    natsOptions_SetWriteDeadline(options, TIMEOUT_MS);
    natsOptions_SetPingInterval(options, PING_MS);
    natsOptions_SetMaxReconnect(options, RECONNECT_FOR_EVER);
    natsOptions_SetReconnectWait(options, RECONNECT_MS);
    /* Turn off libnats's write batching, which delays each message by 1 ms. */
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetReconnectedCB(options, on_up, bus);
    natsOptions_SetDisconnectedCB(options, on_down, bus);
    natsOptions_SetClosedCB(options, on_closed, bus);
    natsOptions_SetErrorHandler(options, on_error, bus);
    return options;
}

static bool subscribe(CvBus *bus, natsSubscription **subscription, const char *subject,
                      GError **error)
{
    natsStatus status =
        natsConnection_Subscribe(subscription, bus->connection, subject, on_message, bus);

    if (status == NATS_OK)
        status = natsSubscription_SetOnCompleteCB(*subscription, on_last_delivery, bus);
    if (status != NATS_OK)
        return cv_fail(error, "cannot subscribe to %s at %s: %s", subject, bus->url,
                       natsStatus_GetText(status));
    bus->deliverer_count++;
    return true;
}

CvBus *cv_bus_connect(const CvQueueAddress *address, const char *broadcast, GError **error)
{
    g_autoptr(CvBus) bus = g_new0(CvBus, 1);
    g_autofree char *uuid = g_uuid_string_random();
    natsOptions *options = new_options(bus);

    bus->url = g_strdup(address->url);
    bus->mailbox = g_strconcat(MAILBOX_PREFIX, uuid, NULL);
    bus->arrivals = g_async_queue_new_full(free_arrival);
    bus->departures = g_async_queue_new();
    uv_sem_init(&bus->ended_deliverers, 0);
    bus->connection = cv_login(address, options, error);
    natsOptions_Destroy(options);

    g_autofree char *topics = g_strconcat(bus->mailbox, ".>", NULL);

    if (!bus->connection || !subscribe(bus, &bus->own, topics, error) ||
        (broadcast && !subscribe(bus, &bus->broadcast, broadcast, error)))
        return NULL;
    bus->max_bytes = (size_t)natsConnection_GetMaxPayload(bus->connection);
    bus->sender = g_thread_new("bus", send_in_thread, bus);
    return g_steal_pointer(&bus);
}

const char *cv_bus_url(const CvBus *bus)
{
    return bus->url;
}

const char *cv_bus_mailbox(const CvBus *bus)
{
    return bus->mailbox;
}

bool cv_bus_is_mailbox(const char *text)
{
    return text && g_str_has_prefix(text, MAILBOX_PREFIX) &&
           g_uuid_string_is_valid(text + strlen(MAILBOX_PREFIX));
}

size_t cv_bus_max_bytes(const CvBus *bus)
{
    return bus->max_bytes;
}

json_t *cv_bus_request(CvBus *bus, const char *subject, const json_t *body)
{
    g_autofree char *text = cv_json_dump(body);
    natsMsg *reply = NULL;

    if (natsConnection_RequestString(&reply, bus->connection, subject, text, TIMEOUT_MS) != NATS_OK)
        return NULL;

    json_t *answer =
        cv_json_parse(natsMsg_GetData(reply), (size_t)natsMsg_GetDataLength(reply), NULL);

    natsMsg_Destroy(reply);
    return answer;
}

static void deliver_message(const CvBus *bus, const Arrival *arrival)
{
    bool is_own = g_str_has_prefix(arrival->subject, bus->mailbox);
    CvPacket packet = {.subject = arrival->subject,
                       .topic = is_own ? arrival->subject + strlen(bus->mailbox) + strlen(".") : "",
                       .reply = arrival->reply,
                       .status = arrival->status,
                       .bytes = arrival->bytes->str,
                       .length = arrival->bytes->len};

    bus->handler->on_packet(&packet, bus->user);
}

static void deliver(const CvBus *bus, const Arrival *arrival)
{
    switch (arrival->kind) {
    case ARRIVAL_MESSAGE:
        deliver_message(bus, arrival);
        break;
    case ARRIVAL_UP:
    case ARRIVAL_DOWN:
        bus->handler->on_connection(arrival->kind == ARRIVAL_UP, bus->user);
        break;
    case ARRIVAL_PROBLEM:
    case ARRIVAL_CLOSED:
        bus->handler->on_problem(arrival->problem, arrival->kind == ARRIVAL_CLOSED, bus->user);
        break;
    }
}

/* Handles only what has arrived by now, so that a flood cannot starve the rest of the loop. */
static void on_wakeup(uv_async_t *wakeup)
{
    CvBus *bus = wakeup->data;

    for (int left = g_async_queue_length(bus->arrivals); left > 0 && bus->wakeup; left--) {
        Arrival *arrival = g_async_queue_pop(bus->arrivals);

        deliver(bus, arrival);
        free_arrival(arrival);
    }
}

static void set_wakeup(CvBus *bus, uv_async_t *wakeup)
{
    g_async_queue_lock(bus->arrivals);
    bus->wakeup = wakeup;
    g_async_queue_unlock(bus->arrivals);
}

void cv_bus_listen(CvBus *bus, uv_loop_t *loop, const CvBusHandler *handler, void *user)
{
    uv_async_t *wakeup = g_new(uv_async_t, 1);

    uv_async_init(loop, wakeup, on_wakeup);
    wakeup->data = bus;
    bus->handler = handler;
    bus->user = user;
    set_wakeup(bus, wakeup);
    uv_async_send(wakeup);
}

void cv_bus_unlisten(CvBus *bus)
{
    uv_async_t *wakeup = bus->wakeup;

    set_wakeup(bus, NULL);
    cv_handle_free(wakeup);
}

void cv_bus_send(CvBus *bus, const char *subject, const char *topic, GString *bytes)
{
    Departure departure = {.subject = g_strdup(subject),
                           .reply = topic ? g_strconcat(bus->mailbox, ".", topic, NULL) : NULL,
                           .bytes = bytes};

    g_async_queue_push(bus->departures, g_memdup2(&departure, sizeof departure));
}

void cv_bus_send_json(CvBus *bus, const char *subject, const char *topic, json_t *body)
{
    GString *bytes = g_string_new(NULL);

    cv_json_append(bytes, body);
    json_decref(body);
    cv_bus_send(bus, subject, topic, bytes);
}

/*
 * Messages may still be coming in. libnats 3.4 crashes if a subscription is destroyed while one is
 * being read, and leaks those that a thread lets go of once the library is closing.
 */
static void disconnect(CvBus *bus)
{
    natsConnection_Close(bus->connection);
    for (int i = 0; i < bus->deliverer_count; i++)
        uv_sem_wait(&bus->ended_deliverers);
    natsSubscription_Destroy(bus->own);
    natsSubscription_Destroy(bus->broadcast);
    natsConnection_Destroy(bus->connection);
    /* libnats's threads may call back until they have ended, so wait for them. */
    nats_CloseAndWait(0);
}

void cv_bus_free(CvBus *bus)
{
    Departure last = {0};

    if (!bus)
        return;
    bus->is_closing = true;
    if (bus->sender) {
        g_async_queue_push(bus->departures, &last);
        g_thread_join(bus->sender);
    }
    disconnect(bus);
    uv_sem_destroy(&bus->ended_deliverers);
    g_async_queue_unref(bus->departures);
    g_async_queue_unref(bus->arrivals);
    g_free(bus->mailbox);
    g_free(bus->url);
    g_free(bus);
}
