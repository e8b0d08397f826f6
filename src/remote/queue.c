#include "remote/queue.h"

#include <string.h>

#include "base/error.h"
#include "core/value_codec.h"

#define STREAM "COVEY"
#define LANE_PREFIX "covey.tasks."
#define CREATE_STREAM "$JS.API.STREAM.CREATE." STREAM

enum {
    /* A worker holds a ticket only until the ticket's session has answered. */
    HOLD_MS = 3000,
    MAX_WAITING_PULLS = 100000,
    UNLIMITED = -1,
    /* This error means that an operator has made the stream, with settings of their own. */
    ERROR_NAME_IN_USE = 10058,
};

static json_int_t nanoseconds(json_int_t milliseconds)
{
    return milliseconds * 1000 * 1000;
}

static json_t *describe_stream(void)
{
    return json_pack("{ss s[s] ss ss sI}", "name", STREAM, "subjects", LANE_PREFIX "*", "retention",
                     "workqueue", "storage", "file", "max_age", nanoseconds(CV_QUEUE_KEEP_MS));
}

CvBus *cv_queue_connect(const CvQueueAddress *address, const char *broadcast, GError **error)
{
    g_autoptr(CvBus) bus = cv_bus_connect(address, broadcast, error);

    if (!bus)
        return NULL;

    g_autoptr(json_t) stream = describe_stream();
    g_autoptr(json_t) reply = cv_bus_request(bus, CREATE_STREAM, stream);
    const json_t *refusal = json_object_get(reply, "error");

    if (!reply)
        cv_fail(error,
                "the NATS server at %s has no JetStream, or does not let this user reach it. "
                "Start it with -js",
                address->url);
    else if (refusal && cv_json_get_integer(refusal, "err_code", 0) != ERROR_NAME_IN_USE)
        cv_fail(error, "JetStream at %s refused the stream " STREAM ": %s", address->url,
                cv_member_text(refusal, "description"));
    else
        return g_steal_pointer(&bus);
    return NULL;
}

/* The reply goes to a topic that nobody reads: a failure shows in what is asked next. */
void cv_queue_declare(CvBus *bus)
{
    cv_bus_send_json(bus, CREATE_STREAM, "unheeded", describe_stream());
}

/* A consumer that no worker has used for as long as a ticket is kept removes itself. */
void cv_queue_declare_lane(CvBus *bus, const char *lane, const char *topic)
{
    g_autofree char *subject =
        g_strconcat("$JS.API.CONSUMER.DURABLE.CREATE." STREAM ".", lane, NULL);
    json_t *config =
        json_pack("{ss ss+ ss sI si si sI}", "durable_name", lane, "filter_subject", LANE_PREFIX,
                  lane, "ack_policy", "explicit", "ack_wait", nanoseconds(HOLD_MS), "max_waiting",
                  MAX_WAITING_PULLS, "max_ack_pending", UNLIMITED, "inactive_threshold",
                  nanoseconds(CV_QUEUE_KEEP_MS));

    cv_bus_send_json(bus, subject, topic,
                     json_pack("{ss so}", "stream_name", STREAM, "config", config));
}

void cv_queue_put(CvBus *bus, const char *lane, const char *topic, json_t *ticket)
{
    g_autofree char *subject = g_strconcat(LANE_PREFIX, lane, NULL);

    cv_bus_send_json(bus, subject, topic, ticket);
}

char *cv_queue_find_refusal(const CvPacket *reply)
{
    g_autoptr(json_t) body = cv_json_parse(reply->bytes, reply->length, NULL);
    const json_t *refusal = json_object_get(body, "error");

    if (!body)
        return g_strdup("JetStream or its stream " STREAM " is missing");
    return refusal ? g_strdup(cv_member_text(refusal, "description")) : NULL;
}

void cv_queue_pull(CvBus *bus, const char *lane, const char *topic)
{
    g_autofree char *subject = g_strconcat("$JS.API.CONSUMER.MSG.NEXT." STREAM ".", lane, NULL);

    cv_bus_send_json(bus, subject, topic,
                     json_pack("{si sI}", "batch", 1, "expires", nanoseconds(CV_QUEUE_PULL_MS)));
}

const char *cv_queue_lane_of(const CvPacket *packet)
{
    return g_str_has_prefix(packet->subject, LANE_PREFIX) ? packet->subject + strlen(LANE_PREFIX)
                                                          : NULL;
}

void cv_queue_remove(CvBus *bus, const char *handle)
{
    if (handle)
        cv_bus_send(bus, handle, NULL, g_string_new("+ACK"));
}

void cv_queue_give_back(CvBus *bus, const char *handle)
{
    if (handle)
        cv_bus_send(bus, handle, NULL, g_string_new("-NAK"));
}
