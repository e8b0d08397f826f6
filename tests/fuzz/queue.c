/* What sessions and workers send each other. The linker puts the four functions below in the place
 * of the bus's, so nothing is sent anywhere. */
#include <string.h>

#include "checks.h"
#include "remote/peer_channel.h"
#include "remote/queue.h"
#include "remote/rules.h"
#include "targets.h"

#define UUID "00000000-0000-4000-8000-000000000000"
#define MAILBOX "covey.to." UUID

enum {
    MAX_PACKET_BYTES = 600 /* so that short messages take several frames */
};

__typeof__(cv_bus_mailbox) __wrap_cv_bus_mailbox;
__typeof__(cv_bus_max_bytes) __wrap_cv_bus_max_bytes;
__typeof__(cv_bus_send) __wrap_cv_bus_send;
__typeof__(cv_bus_send_json) __wrap_cv_bus_send_json;

const char *__wrap_cv_bus_mailbox(const CvBus *bus G_GNUC_UNUSED)
{
    return MAILBOX;
}

size_t __wrap_cv_bus_max_bytes(const CvBus *bus G_GNUC_UNUSED)
{
    return MAX_PACKET_BYTES;
}

void __wrap_cv_bus_send(CvBus *bus G_GNUC_UNUSED, const char *subject,
                        const char *topic G_GNUC_UNUSED, GString *bytes)
{
    g_autoptr(json_t) header =
        cv_packet_read(&(CvPacket){.bytes = bytes->str, .length = bytes->len}, NULL);

    g_assert_nonnull(header);
    g_assert_cmpuint(bytes->len, <=, MAX_PACKET_BYTES);
    g_assert_null(strpbrk(subject, " \t\r\n*>"));
    g_string_free(bytes, TRUE);
}

void __wrap_cv_bus_send_json(CvBus *bus, const char *subject, const char *topic, json_t *body)
{
    g_autofree char *text = cv_json_dump(body);

    __wrap_cv_bus_send(bus, subject, topic, g_string_new(text));
    json_decref(body);
}

static void assert_ceiling_holds(const json_t *packed)
{
    CvPolicy *ceiling = cv_policy_new(CV_SAFETY_STRICT);
    CvOwnRules own = {.policy = ceiling, .is_ceiling = true, .directory = "/worker"};
    CvPolicy *policy = cv_rules_narrow(packed, &own, NULL);
    g_autoptr(json_t) arguments = json_pack("{ss}", "cmd", "ls");
    CvAction action = {"shell", CV_ACCESS_SHELL, arguments, .directory = "/worker"};

    g_assert_true(!policy || cv_policy_decide(policy, &action).verdict != CV_VERDICT_ALLOW);
    cv_policy_free(policy);
    cv_policy_free(ceiling);
}

static void send_back(CvPeerChannel *channel, json_t *packed)
{
    g_autoptr(CvEvent) record = cv_event_unpack(packed);

    if (record)
        cv_peer_channel_send(channel, cv_event_pack(record));
}

static void on_message(json_t *message, void *user)
{
    CvPeerChannel **channel = user;
    const json_t *records = json_object_get(message, "records");

    send_back(*channel, message);
    for (size_t i = 0; i < json_array_size(records); i++)
        send_back(*channel, json_array_get(records, i));
    assert_ceiling_holds(json_object_get(message, "rules"));
}

static void on_cut(const char *reason, void *user G_GNUC_UNUSED)
{
    cv_fuzz_assert_printable(reason);
}

static void receive(CvPeerChannel *channel, const char *bytes)
{
    CvPacket packet = {MAILBOX ".frame", "frame", .bytes = bytes, .length = strlen(bytes)};
    g_autoptr(json_t) header = cv_packet_read(&packet, NULL);
    g_autofree char *refusal = cv_queue_find_refusal(&packet);

    cv_fuzz_assert_text(refusal);
    if (header)
        cv_peer_channel_receive(channel, &packet, header);
}

/* Form feeds part the packets. */
void cv_fuzz_queue(const GString *input)
{
    static const CvPeerChannelHandler handler = {.on_message = on_message, .on_cut = on_cut};
    g_auto(GStrv) packets = g_strsplit(input->str, "\f", -1);
    uv_loop_t *loop = cv_loop_new();
    CvPeerChannel *channel = NULL;

    channel = cv_peer_channel_new(&(CvPeerChannelOptions){.loop = loop,
                                                          .attempt_id = UUID,
                                                          .peer = MAILBOX,
                                                          .lease_ms = CV_MAX_LEASE_MS,
                                                          .is_of_worker = input->len % 2,
                                                          .handler = &handler,
                                                          .user = &channel});
    for (char **packet = packets; *packet; packet++) {
        receive(channel, *packet);
        uv_run(loop, UV_RUN_NOWAIT);
    }
    cv_peer_channel_free(channel);
    uv_run(loop, UV_RUN_DEFAULT);
    cv_loop_free(loop);
}
