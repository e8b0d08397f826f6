#include "remote/peer_channel.h"

#include <string.h>
#include <time.h>

#include "base/line_buffer.h"
#include "core/value_codec.h"

enum {
    MAX_BEAT_MS = 1000,
    MIN_BEATS_PER_LEASE = 10,
    /* The rest of the default lease is more than a keeper takes to end its processes. */
    WORKER_LEASE_PERCENT = 70,
    MAX_FRAME_BYTES = 256 * 1024,
    MAX_MESSAGE_BYTES = 512 * 1024 * 1024,
    HEADER_BYTES = 512,
    /* The most that may be under way. The server drops a client that falls far behind. */
    WINDOW_BYTES = 1024 * 1024,
    /* Receiving this much is confirmed at once, so that the window does not close between beats. */
    CONFIRMATION_BYTES = WINDOW_BYTES / 4,
};

struct CvTether {
    CvBus *bus;
    char *attempt;
    char *peer;
    char *subject;
    bool is_of_worker;
    const CvTetherHandler *handler;
    void *user;

    /* Each count is an offset in its stream. */
    GString *outgoing; /* from `dropped` on */
    int64_t dropped;
    int64_t confirmed;
    int64_t sent;
    CvLineBuffer incoming;
    int64_t received;
    int64_t announced; /* `received`, as the peer was last told it */
    bool has_gap;      /* and the peer is still to be told */
    bool has_asked;    /* for what it lacks, since the last beat */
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

/* Not the loop's clock, which stands still while the machine sleeps. */
static int64_t now_ms(void)
{
    struct timespec time;

    clock_gettime(CLOCK_BOOTTIME, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

void cv_tether_cut(CvTether *tether, const char *reason)
{
    if (tether->is_cut)
        return;
    tether->is_cut = true;
    cv_timer_stop(tether->beat);
    cv_soon_cancel(&tether->flush);
    tether->handler->on_cut(reason, tether->user);
}

/* Cuts the tether if its lease has run out. Returns whether it still holds. */
static bool check_lease(CvTether *tether)
{
    if (!tether->is_cut && now_ms() - tether->renewed_ms > tether->patience_ms) {
        tether->has_lapsed = true;
        cv_tether_cut(tether, "it was not heard from in time");
    }
    return !tether->is_cut;
}

bool cv_tether_has_lapsed(const CvTether *tether)
{
    return tether->has_lapsed;
}

static void send_frame(CvTether *tether, size_t length)
{
    g_autoptr(json_t) header = cv_packet_sign(
        tether->bus, json_pack("{ss sI sI sb sI sI}", "attempt", tether->attempt, "offset",
                               (json_int_t)tether->sent, "received", (json_int_t)tether->received,
                               "has_gap", tether->has_gap, "clock", (json_int_t)now_ms(), "echo",
                               (json_int_t)tether->peer_clock_ms));
    bool awaits_first_answer = tether->is_of_worker && tether->peer_clock_ms == 0;
    g_autofree char *topic =
        awaits_first_answer ? g_strconcat(CV_TETHER_ABSENCE_PREFIX, tether->attempt, NULL) : NULL;
    GString *frame = g_string_sized_new(HEADER_BYTES + length);

    cv_json_append(frame, header);
    g_string_append_c(frame, '\n');
    g_string_append_len(frame, tether->outgoing->str + (tether->sent - tether->dropped),
                        (gssize)length);
    cv_bus_send(tether->bus, tether->subject, topic, frame);
    tether->sent += (int64_t)length;
    tether->announced = tether->received;
    tether->has_gap = false;
    tether->owes_frame = false;
}

static int64_t outgoing_end(const CvTether *tether)
{
    return tether->dropped + (int64_t)tether->outgoing->len;
}

static size_t next_frame_length(const CvTether *tether)
{
    int64_t sendable = MIN(outgoing_end(tether), tether->confirmed + WINDOW_BYTES) - tether->sent;
    int64_t room = (int64_t)cv_bus_max_bytes(tether->bus) - HEADER_BYTES;

    return (size_t)MAX(MIN(sendable, MIN(room, MAX_FRAME_BYTES)), 0);
}

static void flush(void *user)
{
    CvTether *tether = user;

    if (tether->handler->on_flush)
        tether->handler->on_flush(tether->user);
    /* What that sent goes out below, and needs no flush of its own. */
    cv_soon_cancel(&tether->flush);
    while (tether->owes_frame || next_frame_length(tether) > 0)
        send_frame(tether, next_frame_length(tether));
}

static void owe_frame(CvTether *tether)
{
    tether->owes_frame = true;
    cv_soon_schedule(&tether->flush);
}

static void on_beat(void *user)
{
    CvTether *tether = user;

    if (!check_lease(tether))
        return;
    tether->has_asked = false;
    owe_frame(tether);
    cv_timer_start(tether->beat, tether->beat_ms);
}

CvTether *cv_tether_new(const CvTetherOptions *options)
{
    CvTether *tether = g_new(CvTether, 1);
    uint64_t percent = options->is_of_worker ? WORKER_LEASE_PERCENT : 100;

    *tether = (CvTether){.bus = options->bus,
                         .attempt = g_strdup(options->attempt),
                         .peer = g_strdup(options->peer),
                         .subject = g_strconcat(options->peer, ".", CV_TOPIC_FRAME, NULL),
                         .is_of_worker = options->is_of_worker,
                         .handler = options->handler,
                         .user = options->user,
                         .outgoing = g_string_new(NULL),
                         .incoming = cv_line_buffer_start(MAX_MESSAGE_BYTES),
                         .patience_ms = (int64_t)(options->lease_ms * percent / 100),
                         .beat_ms = MIN(options->lease_ms / MIN_BEATS_PER_LEASE, MAX_BEAT_MS),
                         .renewed_ms = now_ms(),
                         .beat = cv_timer_new(options->loop, on_beat, tether)};
    cv_soon_init(&tether->flush, options->loop, flush, tether);
    cv_timer_start(tether->beat, tether->beat_ms);
    return tether;
}

const char *cv_tether_peer(const CvTether *tether)
{
    return tether->peer;
}

void cv_tether_send(CvTether *tether, json_t *message)
{
    if (!tether->is_cut) {
        cv_json_append(tether->outgoing, message);
        g_string_append_c(tether->outgoing, '\n');
        cv_soon_schedule(&tether->flush);
    }
    json_decref(message);
}

/* The session echoes the worker's clock, which tells the worker which of its frames has arrived. */
static void renew(CvTether *tether, const json_t *header)
{
    int64_t heard_ms = tether->is_of_worker ? cv_json_get_integer(header, "echo", 0) : now_ms();

    tether->renewed_ms = CLAMP(heard_ms, tether->renewed_ms, now_ms());
    tether->peer_clock_ms = cv_json_get_integer(header, "clock", 0);
}

static void note_confirmation(CvTether *tether, const json_t *header)
{
    int64_t end = outgoing_end(tether);
    int64_t received = cv_json_get_integer(header, "received", 0);

    tether->confirmed = CLAMP(received, tether->confirmed, end);
    if (json_is_true(json_object_get(header, "has_gap")) || tether->sent < tether->confirmed)
        tether->sent = tether->confirmed;
    /* Not each time, which would move a long message once for each frame. */
    if (tether->confirmed - tether->dropped >= end - tether->confirmed) {
        g_string_erase(tether->outgoing, 0, (gssize)(tether->confirmed - tether->dropped));
        tether->dropped = tether->confirmed;
    }
    if (next_frame_length(tether) > 0)
        cv_soon_schedule(&tether->flush);
}

static void deliver(CvTether *tether)
{
    const GString *line = tether->incoming.text;
    g_autoptr(json_t) message = cv_json_parse(line->str, line->len, NULL);

    cv_line_buffer_drop(&tether->incoming);
    if (cv_json_get_text(message, "type"))
        tether->handler->on_message(message, tether->user);
    else
        cv_tether_cut(tether, CV_TETHER_MALFORMED);
}

static void take_bytes(CvTether *tether, const char *bytes, const char *end)
{
    tether->received += end - bytes;
    if (tether->received - tether->announced >= CONFIRMATION_BYTES)
        owe_frame(tether);
    while (bytes < end && !tether->is_cut) {
        bool is_whole = cv_line_buffer_gather(&tether->incoming, &bytes, end);

        if (tether->incoming.is_too_long)
            cv_tether_cut(tether, "it sent a message that is too long");
        else if (is_whole)
            deliver(tether);
    }
}

/* A frame may start with bytes that have come before, or start beyond some that were lost. */
static void take_frame(CvTether *tether, const CvPacket *packet, const json_t *header)
{
    const char *end = packet->bytes + packet->length;
    const char *header_end = memchr(packet->bytes, '\n', packet->length);
    const char *bytes = header_end ? header_end + 1 : end;
    int64_t repeated = tether->received - MAX(cv_json_get_integer(header, "offset", 0), 0);

    renew(tether, header);
    note_confirmation(tether, header);
    if (repeated >= 0 && repeated < end - bytes) {
        take_bytes(tether, bytes + repeated, end);
    } else if (repeated < 0 && !tether->has_asked) {
        tether->has_gap = true;
        tether->has_asked = true;
        owe_frame(tether);
    }
}

bool cv_tether_is_packet(const CvPacket *packet)
{
    return cv_packet_has_topic(packet, CV_TOPIC_FRAME) ||
           cv_packet_has_topic(packet, CV_TOPIC_GONE);
}

/* The lease is checked first: a process that was frozen must not act on what came meanwhile. */
void cv_tether_receive(CvTether *tether, const CvPacket *packet, const json_t *header)
{
    bool is_frame = cv_packet_has_topic(packet, CV_TOPIC_FRAME);

    if (!cv_json_text_is(header, "from", tether->peer)) {
        if (is_frame)
            cv_tether_disown(tether->bus, cv_member_text(header, "from"), tether->attempt);
    } else if (!is_frame) {
        cv_tether_cut(tether, "it gave the attempt up");
    } else if (check_lease(tether)) {
        take_frame(tether, packet, header);
    }
}

void cv_tether_free(CvTether *tether)
{
    if (!tether)
        return;
    cv_tether_disown(tether->bus, tether->peer, tether->attempt);
    cv_soon_cancel(&tether->flush);
    cv_timer_free(tether->beat);
    g_string_free(tether->outgoing, TRUE);
    cv_line_buffer_clear(&tether->incoming);
    g_free(tether->attempt);
    g_free(tether->peer);
    g_free(tether->subject);
    g_free(tether);
}

void cv_tether_disown(CvBus *bus, const char *mailbox, const char *attempt)
{
    cv_packet_send(bus, mailbox, CV_TOPIC_GONE, json_pack("{ss}", "attempt", attempt));
}
