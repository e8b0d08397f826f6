#include "remote/protocol.h"

#include <inttypes.h>
#include <string.h>

#include "core/record_codec.h"
#include "core/value_codec.h"

enum {
    LANE_CHARACTERS = 24
};

json_t *cv_packet_sign(const CvBus *bus, json_t *fields)
{
    json_object_set_new(fields, "covey", json_integer(CV_PROTOCOL_VERSION));
    cv_json_set_text(fields, "from", cv_bus_mailbox(bus));
    return fields;
}

void cv_packet_send(CvBus *bus, const char *mailbox, const char *topic, json_t *fields)
{
    g_autofree char *subject = g_strconcat(mailbox, ".", topic, NULL);

    cv_bus_send_json(bus, subject, NULL, cv_packet_sign(bus, fields));
}

bool cv_packet_has_topic(const CvPacket *packet, const char *topic)
{
    return strcmp(packet->topic, topic) == 0;
}

json_t *cv_packet_read(const CvPacket *packet, GError **error)
{
    const char *end = memchr(packet->bytes, '\n', packet->length);
    g_autoptr(json_t) header =
        cv_json_parse(packet->bytes, end ? (size_t)(end - packet->bytes) : packet->length, NULL);
    int64_t version = cv_json_get_integer(header, "covey", 0);

    if (version != 0 && version != CV_PROTOCOL_VERSION)
        cv_fail(error,
                "a message of protocol version %" PRId64 ", where this covey speaks %d; run the "
                "same release of covey on every machine",
                version, CV_PROTOCOL_VERSION);
    else if (version == 0 || !cv_bus_is_mailbox(cv_json_get_text(header, "from")) ||
             !g_uuid_string_is_valid(cv_packet_attempt(header)))
        cv_fail(error, "a malformed message");
    else
        return g_steal_pointer(&header);
    return NULL;
}

const char *cv_packet_attempt(const json_t *header)
{
    return cv_member_text(header, "attempt");
}

/* Hash the parsed values, so that comments and layout do not change the digest. */
char *cv_team_fingerprint(const CvTeam *team)
{
    g_autoptr(json_t) values = cv_node_to_json(cv_team_document_root(team));

    json_object_del(values, "permissions");

    g_autofree char *text = cv_json_dump(values);

    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

/* The name is a digest, because an agent's name may hold characters that a subject may not. */
char *cv_lane_name(const char *fingerprint, const char *agent, CvLaneKind kind)
{
    g_autofree char *key = g_strdup_printf("%d %s %s", CV_PROTOCOL_VERSION, fingerprint, agent);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);

    return g_strdup_printf("%.*s%s%s", LANE_CHARACTERS, digest, kind.needs_repository ? "-git" : "",
                           kind.is_urgent ? "-urgent" : "");
}

json_t *cv_event_pack(const CvEvent *event)
{
    const CvEventKind *kind = &cv_event_kinds[event->type];
    json_t *message = json_pack("{ss ss}", "type", "event", "kind", kind->name);

    if (kind->payload == CV_PAYLOAD_DELTA) {
        json_object_set_new(message, "text", json_stringn(event->delta.text, event->delta.length));
        return message;
    }
    json_object_set_new(message, "body", cv_record_encode(event));
    cv_json_set_text(message, "text", cv_record_text(event));
    cv_json_set_text(message, "agent", event->agent);
    if (event->needs_sync)
        json_object_set_new(message, "needs_sync", json_true());
    return message;
}

CvEvent *cv_event_unpack(json_t *message)
{
    CvEvent *record =
        cv_record_decode(cv_member_text(message, "kind"), json_object_get(message, "body"),
                         cv_json_get_text(message, "text"));

    if (record)
        record->needs_sync = json_is_true(json_object_get(message, "needs_sync"));
    return record;
}
