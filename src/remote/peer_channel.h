/* Connects one attempt on a worker to its session, and holds the lease on the attempt.
 *
 * Messages of any size arrive once and in order, even through a restart of the server. They form
 * one stream of bytes, cut into frames, and bytes that the receiver lacks are sent again.
 *
 * Both ends send a frame at each heartbeat. The session's end is cut when no frame has arrived for
 * the length of the lease. The worker's end is cut sooner, counting from when it sent the last
 * acknowledged frame, so it stops before the session can give the task to another worker. */
#pragma once

#include "remote/protocol.h"

/* The prefix of the topic on which the server tells a worker that its session is not there. */
#define CV_PEER_CHANNEL_ABSENCE_PREFIX "absent."

/* A reason for cv_peer_channel_cut. */
#define CV_PEER_CHANNEL_MALFORMED "it sent a malformed message"

typedef struct CvPeerChannel CvPeerChannel;

/* None of these may free the channel. */
typedef struct {
    /* `message` is borrowed for the call. */
    void (*on_message)(json_t *message, void *user);

    /* Runs at most once, and nothing passes after it. `reason` is about the other end: "it ...". */
    void (*on_cut)(const char *reason, void *user);

    /* Optional. The last chance to send something with the next frame. */
    CvCallback on_flush;
} CvPeerChannelHandler;

/* The strings are copied. The rest is borrowed as long as the channel. */
typedef struct {
    CvBus *bus;
    uv_loop_t *loop;
    const char *attempt_id;
    const char *peer; /* its mailbox */
    uint64_t lease_ms;
    bool is_of_worker;
    const CvPeerChannelHandler *handler;
    void *user;
} CvPeerChannelOptions;

/* Returns an owned channel. Until a worker's channel has heard from its peer, each undelivered
 * frame causes a status packet under the topic "absent.ATTEMPT". */
CvPeerChannel *cv_peer_channel_new(const CvPeerChannelOptions *options);

/* Borrowed as long as the channel. */
const char *cv_peer_channel_peer(const CvPeerChannel *channel);

/* Takes `message`. Does nothing once the channel is cut. */
void cv_peer_channel_send(CvPeerChannel *channel, json_t *message);

/* Whether `packet` is for some channel: its topic is "frame" or "gone". */
bool cv_peer_channel_is_packet(const CvPacket *packet);

/* Handles a channel's packet, whose first line is `header`. If anyone but the peer sent a frame,
 * that sender is told that there is no such attempt. */
void cv_peer_channel_receive(CvPeerChannel *channel, const CvPacket *packet, const json_t *header);

/* Whether the channel was cut because the lease ran out. */
bool cv_peer_channel_has_lapsed(const CvPeerChannel *channel);

/* Calls `on_cut`, unless that has been called. The peer is not told. */
void cv_peer_channel_cut(CvPeerChannel *channel, const char *reason);

/* Tells the peer that the attempt is over, and drops what is unsent. Accepts NULL. */
void cv_peer_channel_free(CvPeerChannel *channel);

/* Tells the process at `mailbox` that this one has no such attempt. */
void cv_peer_channel_disown(CvBus *bus, const char *mailbox, const char *attempt_id);
