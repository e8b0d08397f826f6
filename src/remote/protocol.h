/* What sessions and workers say to each other.
 *
 * A packet starts with a line of JSON that has "covey", the version, and "from", a mailbox. By the
 * topic that it is sent to, it is:
 *   ticket    {attempt, lane, lease_ms}: an offer of a turn. Tickets go through the queue, or
 *             straight to a worker. `attempt` is a UUID, and new for each offer.
 *   declined  {}: the reply to a ticket that came straight
 *   frame     a part of an attempt's messages; see remote/peer_channel.h
 *   gone      {attempt}: the sender has no such attempt, or has just ended it
 *   profile   {name, team, agents, has_repository}: a worker's answer to CV_SURVEY_SUBJECT
 *
 * A channel carries messages, each with a "type". A worker's request also has an "id". The session
 * answers it with a "reply" of that id, and first with "held" if that will take a while.
 *   From a worker   hello, event, activity, release, abandon, done
 *   Its requests    sync, claim, call, question, pull, push
 *   From a session  job, post, rules, cancel, reply, held
 */
#pragma once

#include "config/team.h"
#include "core/event.h"
#include "remote/bus.h"

#define CV_SURVEY_SUBJECT "covey.survey"

#define CV_TOPIC_TICKET "ticket"
#define CV_TOPIC_FRAME "frame"
#define CV_TOPIC_GONE "gone"
#define CV_TOPIC_PROFILE "profile"

enum {
    CV_PROTOCOL_VERSION = 1,
    CV_WORKER_NAME_CHARACTERS = 64,
    CV_MIN_LEASE_MS = 1000,
    CV_MAX_LEASE_MS = 60 * 60 * 1000,
};

/* Adds the version and the mailbox to `fields`, and returns them. */
json_t *cv_packet_sign(const CvBus *bus, json_t *fields);

/* Signs and takes `fields`, and sends them to a topic of a mailbox. */
void cv_packet_send(CvBus *bus, const char *mailbox, const char *topic, json_t *fields);

bool cv_packet_has_topic(const CvPacket *packet, const char *topic);

/* Returns the owned first line of an attempt's packet. Fails on a bad form or version. */
json_t *cv_packet_read(const CvPacket *packet, GError **error);

/* The borrowed "attempt" of such a line. */
const char *cv_packet_attempt(const json_t *header);

/* Returns the owned digest of all that a session and its workers must agree on in a team. */
char *cv_team_fingerprint(const CvTeam *team);

/* The queue has a lane of each kind for each agent of a team. */
typedef struct {
    bool needs_repository; /* its tasks have worktrees */
    bool is_urgent;        /* workers ask it for tickets before the others */
} CvLaneKind;

/* Returns the owned name of a lane. Only a worker that could run its tickets takes from it. */
char *cv_lane_name(const char *fingerprint, const char *agent, CvLaneKind kind);

/* Returns an owned message of the type "event", for a record or a delta. */
json_t *cv_event_pack(const CvEvent *event);

/* Returns the owned record in such a message, with no task; NULL for a delta or an unknown type. */
CvEvent *cv_event_unpack(json_t *message);
