#include "remote/peer_channel.h"

#include <string.h>

#include "base/line_buffer.h"
#include "core/value_codec.h"
#include "os/os.h"

enum {
    MAX_BEAT_MS = 1000,
    MIN_BEATS_PER_LEASE = 10,
    /* The other 30% of the default lease is more than a keeper takes to end its processes. */
    WORKER_LEASE_PERCENT = 70,
    MAX_FRAME_BYTES = 256 * 1024,
    MAX_MESSAGE_BYTES = 512 * 1024 * 1024,
    HEADER_BYTES = 512,
    /* The most unacknowledged bytes. The server drops a client that falls far behind. */
    WINDOW_BYTES = 1024 * 1024,
    /* Receiving this much is confirmed at once, so that the window does not close between beats. */
    CONFIRMATION_BYTES = WINDOW_BYTES / 4,
};

struct CvPeerChannel {
    CvBus *bus;
    char *attempt_id;
    char *peer;
    char *subject;
    bool is_of_worker;
    const CvPeerChannelHandler *handler;
    void *user;

    /* Each count is an offset in its stream. */
    GString *outgoing; /* from `dropped` on */
    int64_t dropped;
    int64_t confirmed;
    int64_t sent;
    CvLineBuffer incoming;
    int64_t received;
    int64_t announced; /* `received`, as the peer was last told it */
    bool has_gap;      /* bytes were lost, and the peer has not been told yet */
    bool has_asked;    /* missing bytes were requested since the last heartbeat */
    bool owes_frame;

    int64_t patience_ms;
    uint64_t beat_ms;
    int64_t renewed_ms;
    int64_t peer_clock_ms; /* on its last frame, or 0 */
    bool is_cut;
    bool has_lapsed;
    CvTimer *beat;
    CvSoon flush;
};

void cv_peer_channel_cut(CvPeerChannel *channel, const char *reason)
{
    if (channel->is_cut)
        return;
    channel->is_cut = true;
    cv_timer_stop(channel->beat);
    cv_soon_cancel(&channel->flush);
    channel->handler->on_cut(reason, channel->user);
}

/* Cuts the channel if its lease has run out. Returns whether it still holds. */
static bool check_lease(CvPeerChannel *channel)
{
    if (!channel->is_cut && cv_os_uptime_ms() - channel->renewed_ms > channel->patience_ms) {
        channel->has_lapsed = true;
        cv_peer_channel_cut(channel, "it was not heard from in time");
    }
    return !channel->is_cut;
}

bool cv_peer_channel_has_lapsed(const CvPeerChannel *channel)
{
    return channel->has_lapsed;
}

static void send_frame(CvPeerChannel *channel, size_t length)
{
    g_autoptr(json_t) header = cv_packet_sign(
        channel->bus,
        json_pack("{ss sI sI sb sI sI}", "attempt", channel->attempt_id, "offset",
                  (json_int_t)channel->sent, "received", (json_int_t)channel->received, "has_gap",
                  channel->has_gap, "clock", (json_int_t)cv_os_uptime_ms(), "echo",
                  (json_int_t)channel->peer_clock_ms));
    bool awaits_first_answer = channel->is_of_worker && channel->peer_clock_ms == 0;
    g_autofree char *topic =
        awaits_first_answer ? g_strconcat(CV_PEER_CHANNEL_ABSENCE_PREFIX, channel->attempt_id, NULL)
                            : NULL;
    GString *frame = g_string_sized_new(HEADER_BYTES + length);

    cv_json_append_line(frame, header);
    g_string_append_len(frame, channel->outgoing->str + (channel->sent - channel->dropped),
                        (gssize)length);
    cv_bus_send(channel->bus, channel->subject, topic, frame);
    channel->sent += (int64_t)length;
    channel->announced = channel->received;
    channel->has_gap = false;
    channel->owes_frame = false;
}

static int64_t outgoing_end(const CvPeerChannel *channel)
{
    return channel->dropped + (int64_t)channel->outgoing->len;
}

static size_t next_frame_length(const CvPeerChannel *channel)
{
    int64_t sendable =
        MIN(outgoing_end(channel), channel->confirmed + WINDOW_BYTES) - channel->sent;
    int64_t room = (int64_t)cv_bus_max_bytes(channel->bus) - HEADER_BYTES;

    return (size_t)MAX(MIN(sendable, MIN(room, MAX_FRAME_BYTES)), 0);
}

static void flush(void *user)
{
    CvPeerChannel *channel = user;

    if (channel->handler->on_flush)
        channel->handler->on_flush(channel->user);
    /* Anything that on_flush sent goes out below, and needs no flush of its own. */
    cv_soon_cancel(&channel->flush);
    while (channel->owes_frame || next_frame_length(channel) > 0)
        send_frame(channel, next_frame_length(channel));
}

static void owe_frame(CvPeerChannel *channel)
{
    channel->owes_frame = true;
    cv_soon_schedule(&channel->flush);
}

static void on_beat(void *user)
{
    CvPeerChannel *channel = user;

    if (!check_lease(channel))
        return;
    channel->has_asked = false;
    owe_frame(channel);
    cv_timer_start(channel->beat, channel->beat_ms);
}

CvPeerChannel *cv_peer_channel_new(const CvPeerChannelOptions *options)
{
    CvPeerChannel *channel = g_new(CvPeerChannel, 1);
    uint64_t percent = options->is_of_worker ? WORKER_LEASE_PERCENT : 100;

    *channel = (CvPeerChannel){.bus = options->bus,
                               .attempt_id = g_strdup(options->attempt_id),
                               .peer = g_strdup(options->peer),
                               .subject = g_strconcat(options->peer, ".", CV_TOPIC_FRAME, NULL),
                               .is_of_worker = options->is_of_worker,
                               .handler = options->handler,
                               .user = options->user,
                               .outgoing = g_string_new(NULL),
                               .incoming = cv_line_buffer_start(MAX_MESSAGE_BYTES),
                               .patience_ms = (int64_t)(options->lease_ms * percent / 100),
                               .beat_ms = MIN(options->lease_ms / MIN_BEATS_PER_LEASE, MAX_BEAT_MS),
                               .renewed_ms = cv_os_uptime_ms(),
                               .beat = cv_timer_new(options->loop, on_beat, channel)};
    cv_soon_init(&channel->flush, options->loop, flush, channel);
    cv_timer_start(channel->beat, channel->beat_ms);
    return channel;
}

const char *cv_peer_channel_peer(const CvPeerChannel *channel)
{
    return channel->peer;
}

void cv_peer_channel_send(CvPeerChannel *channel, json_t *message)
{
    if (!channel->is_cut) {
        cv_json_append(channel->outgoing, message);
        g_string_append_c(channel->outgoing, '\n');
        cv_soon_schedule(&channel->flush);
    }
    json_decref(message);
}

/* The session echoes the worker's clock, which tells the worker which of its frames has arrived. */
static void renew(CvPeerChannel *channel, const json_t *header)
{
    int64_t heard_ms =
        channel->is_of_worker ? cv_json_get_integer(header, "echo", 0) : cv_os_uptime_ms();

    channel->renewed_ms = CLAMP(heard_ms, channel->renewed_ms, cv_os_uptime_ms());
    channel->peer_clock_ms = cv_json_get_integer(header, "clock", 0);
}

static void note_confirmation(CvPeerChannel *channel, const json_t *header)
{
    int64_t end = outgoing_end(channel);
    int64_t received = cv_json_get_integer(header, "received", 0);

    channel->confirmed = CLAMP(received, channel->confirmed, end);
    if (json_is_true(json_object_get(header, "has_gap")) || channel->sent < channel->confirmed)
        channel->sent = channel->confirmed;
    /* Do not erase after every frame, which would move a long message again and again. */
    if (channel->confirmed - channel->dropped >= end - channel->confirmed) {
        g_string_erase(channel->outgoing, 0, (gssize)(channel->confirmed - channel->dropped));
        channel->dropped = channel->confirmed;
    }
    if (next_frame_length(channel) > 0)
        cv_soon_schedule(&channel->flush);
}

static void deliver(CvPeerChannel *channel)
{
    const GString *line = channel->incoming.text;
    g_autoptr(json_t) message = cv_json_parse(line->str, line->len, NULL);

    cv_line_buffer_drop(&channel->incoming);
    if (cv_json_get_text(message, "type"))
        channel->handler->on_message(message, channel->user);
    else
        cv_peer_channel_cut(channel, CV_PEER_CHANNEL_MALFORMED);
}

static void take_bytes(CvPeerChannel *channel, const char *bytes, const char *end)
{
    channel->received += end - bytes;
    if (channel->received - channel->announced >= CONFIRMATION_BYTES)
        owe_frame(channel);
    while (bytes < end && !channel->is_cut) {
        bool is_whole = cv_line_buffer_gather(&channel->incoming, &bytes, end);

        if (channel->incoming.is_too_long)
            cv_peer_channel_cut(channel, "it sent a message that is too long");
        else if (is_whole)
            deliver(channel);
    }
}

/* A frame may start with bytes that have come before, or start beyond some that were lost. */
static void take_frame(CvPeerChannel *channel, const CvPacket *packet, const json_t *header)
{
    const char *end = packet->bytes + packet->length;
    const char *header_end = memchr(packet->bytes, '\n', packet->length);
    const char *bytes = header_end ? header_end + 1 : end;
    int64_t repeated = channel->received - MAX(cv_json_get_integer(header, "offset", 0), 0);

    renew(channel, header);
    note_confirmation(channel, header);
    if (repeated >= 0 && repeated < end - bytes) {
        take_bytes(channel, bytes + repeated, end);
    } else if (repeated < 0 && !channel->has_asked) {
        channel->has_gap = true;
        channel->has_asked = true;
        owe_frame(channel);
    }
}

bool cv_peer_channel_is_packet(const CvPacket *packet)
{
    return cv_packet_has_topic(packet, CV_TOPIC_FRAME) ||
           cv_packet_has_topic(packet, CV_TOPIC_GONE);
}

/* The lease is checked first: a process that was frozen must not act on what came meanwhile. */
void cv_peer_channel_receive(CvPeerChannel *channel, const CvPacket *packet, const json_t *header)
{
    bool is_frame = cv_packet_has_topic(packet, CV_TOPIC_FRAME);

    if (!cv_json_text_is(header, "from", channel->peer)) {
        if (is_frame)
            cv_peer_channel_disown(channel->bus, cv_member_text(header, "from"),
                                   channel->attempt_id);
    } else if (!is_frame) {
        cv_peer_channel_cut(channel, "it gave the attempt up");
    } else if (check_lease(channel)) {
        take_frame(channel, packet, header);
    }
}

void cv_peer_channel_free(CvPeerChannel *channel)
{
    if (!channel)
        return;
    cv_peer_channel_disown(channel->bus, channel->peer, channel->attempt_id);
    cv_soon_cancel(&channel->flush);
    cv_timer_free(channel->beat);
    g_string_free(channel->outgoing, TRUE);
    cv_line_buffer_clear(&channel->incoming);
    g_free(channel->attempt_id);
    g_free(channel->peer);
    g_free(channel->subject);
    g_free(channel);
}

void cv_peer_channel_disown(CvBus *bus, const char *mailbox, const char *attempt_id)
{
    cv_packet_send(bus, mailbox, CV_TOPIC_GONE, json_pack("{ss}", "attempt", attempt_id));
}
